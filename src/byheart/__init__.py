"""Long-term memory for AI agents."""

from typing import TYPE_CHECKING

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
from byheart.tools.spec import ToolResult

if TYPE_CHECKING:
    from byheart.asynchronous import AsyncMemory
else:

    def __getattr__(name: str) -> object:
        if name != "AsyncMemory":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from byheart.asynchronous import AsyncMemory  # only now, since asyncio would slow every command's start

        return AsyncMemory


__all__ = [
    "AsyncMemory",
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
