"""Long-term memory for AI agents."""

from byheart.errors import (
    ByheartError,
    ByheartWarning,
    EmbeddingError,
    InvalidInputError,
    MissingExtraError,
    NotFoundError,
    SecretError,
    StorageError,
)
from byheart.memory import Memory
from byheart.records import Change, Erased, Health, Hit, Note, Pending, Saved, Session, Turn
from byheart.search.embedders import Embedder, EndpointEmbedder, OnnxEmbedder
from byheart.tools import Tools
from byheart.toolspec import ToolResult

__all__ = [
    "ByheartError",
    "ByheartWarning",
    "Change",
    "Embedder",
    "EmbeddingError",
    "EndpointEmbedder",
    "Erased",
    "Health",
    "Hit",
    "InvalidInputError",
    "Memory",
    "MissingExtraError",
    "NotFoundError",
    "Note",
    "OnnxEmbedder",
    "Pending",
    "Saved",
    "SecretError",
    "Session",
    "StorageError",
    "ToolResult",
    "Tools",
    "Turn",
]
