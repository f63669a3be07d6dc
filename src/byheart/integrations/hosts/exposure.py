"""What counts as outside content in Claude Code, which also reads things without calling a tool."""

from pathlib import Path
from typing import Any

from byheart.messages import Call, text_in

Row = dict[str, Any]

_OWN_TOOLS = ("AskUserQuestion", "EnterPlanMode", "TodoWrite")  # they return only the person's or the model's words
_FILE_TOOLS = {"Read": "file_path", "Edit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
_SEARCH_TOOLS = {"Glob": "pattern", "Grep": "glob"}
_ATTACHED_FILES = {"file": "filename", "edited_text_file": "filename", "selected_lines_in_ide": "filename"}
_ATTACHED_FILES |= {"directory": "path"}
_ATTACHED_OTHERS = ("mcp_resource", "teammate_mailbox")


class Sources:
    """`root` is the repository whose files the person trusts, if any."""

    def __init__(self, root: Path | None) -> None:
        self._root = root

    def vouch(self, call: Call) -> bool:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        if call.name in _SEARCH_TOOLS:
            return self._is_own(arguments.get("path") or ".", arguments.get(_SEARCH_TOOLS[call.name]) or ".")
        return call.name in _OWN_TOOLS or self._is_own(arguments.get(_FILE_TOOLS.get(call.name)))

    def is_outside(self, row: Row) -> bool:
        """Whether a row brings in what its message, if it has one, does not show: an @file, or another's words."""
        attachment, message = _object(row.get("attachment")), _object(row.get("message"))
        kind = str(attachment.get("type"))
        if kind in _ATTACHED_FILES:
            return not self._is_own(attachment.get(_ATTACHED_FILES[kind]))
        sender = _object(row.get("origin") or attachment.get("origin")).get("kind", "human")
        selection = row.get("type") == "user" and "<ide_selection>" in text_in(message.get("content"))
        return kind in _ATTACHED_OTHERS or sender != "human" or selection

    def _is_own(self, *parts: object) -> bool:
        if self._root is None or not all(isinstance(part, str) and not part.startswith("~") for part in parts):
            return False
        try:
            return self._root.joinpath(*map(str, parts)).resolve().is_relative_to(self._root)
        except (OSError, ValueError, RuntimeError):  # no path at all, or a loop of links
            return False


def _object(value: object) -> Row:
    return value if isinstance(value, dict) else {}
