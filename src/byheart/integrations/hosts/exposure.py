"""What counts as outside content in Claude Code, which also reads things without calling a tool."""

from pathlib import Path
from typing import Any

from byheart.common.messages import Call
from byheart.formats.claude_code import brings_outside

Row = dict[str, Any]

_OWN_TOOLS = ("AskUserQuestion", "EnterPlanMode", "TodoWrite")  # they return only the person's or the model's words
_FILE_TOOLS = {"Read": "file_path", "Edit": "file_path", "Write": "file_path", "NotebookEdit": "notebook_path"}
_SEARCH_TOOLS = {"Glob": "pattern", "Grep": "glob"}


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
        return brings_outside(row, self._is_own)

    def _is_own(self, *parts: object) -> bool:
        if self._root is None or not all(isinstance(part, str) and not part.startswith("~") for part in parts):
            return False
        try:
            return self._root.joinpath(*map(str, parts)).resolve().is_relative_to(self._root)
        except (OSError, ValueError, RuntimeError):  # no path at all, or a loop of links
            return False
