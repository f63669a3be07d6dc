"""Files to import and export. This package knows their shapes; `transfer` has the rules for what is stored."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from byheart.formats.jsonl import export_jsonl
    from byheart.formats.markdown_export import export_markdown
    from byheart.formats.reading import Reading, read

__all__ = ["Reading", "export_jsonl", "export_markdown", "read"]

_MODULES = {"Reading": "reading", "read": "reading", "export_jsonl": "jsonl", "export_markdown": "markdown_export"}


def __getattr__(name: str) -> object:
    """Loaded on first use, since the hooks import `claude_code` on every prompt."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
