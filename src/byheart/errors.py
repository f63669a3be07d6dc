"""Errors, sorted by who can fix them. Every message names the cause and the remedy."""


class ByheartError(Exception):
    """The base of every error that byheart raises."""


class InvalidInputError(ByheartError, ValueError):
    """An argument or a file is not acceptable. Nothing was changed."""


class NotFoundError(ByheartError):
    """No note, session or change has that id."""


class SecretError(ByheartError):
    """The text holds a secret, so it was not stored."""


class StorageError(ByheartError):
    """The database or the disk failed."""


class EmbeddingError(ByheartError):
    """The embedding model is missing or failed. `Memory` warns, and carries on with words alone."""


class MissingExtraError(ByheartError, ImportError):
    """An optional dependency is not installed."""


class ByheartWarning(UserWarning):
    """The call succeeded, but something needs a person's attention."""
