"""Long-term memory for AI agents."""

from byheart.errors import (
    ByheartError,
    ByheartWarning,
    EmbeddingError,
    InvalidInputError,
    NotFoundError,
    SecretError,
    StorageError,
)
from byheart.memory import Memory
from byheart.records import Change, Health, Hit, Note, Saved, Session, Turn
from byheart.search.embedders import Embedder, EndpointEmbedder, OnnxEmbedder

__all__ = [
    "ByheartError",
    "ByheartWarning",
    "Change",
    "Embedder",
    "EmbeddingError",
    "EndpointEmbedder",
    "Health",
    "Hit",
    "InvalidInputError",
    "Memory",
    "NotFoundError",
    "Note",
    "OnnxEmbedder",
    "Saved",
    "SecretError",
    "Session",
    "StorageError",
    "Turn",
]
