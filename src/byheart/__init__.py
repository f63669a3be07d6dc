"""Long-term memory for AI agents."""

from byheart.errors import ByheartWarning

__all__ = ["ByheartWarning"]
