"""The six commands of Anthropic's memory tool, over keyed notes. A directory exists while it has a file."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from types import MethodType
from typing import Any
from urllib.parse import unquote

from byheart.common import fences
from byheart.core.keyed import Keyed, Reader, Writer
from byheart.errors import InvalidInputError, NotFoundError
from byheart.guard import notes as guard
from byheart.store.rows import NoteRow
from byheart.tools import Tools
from byheart.tools.spec import Tool

ROOT = "/memories"
# A finding's name is outside content too, and every session begins by listing the root. So they are listed apart.
FINDINGS = f"{ROOT}/.unverified"

_COMMANDS = ("view", "create", "str_replace", "insert", "delete", "rename")
_LISTED = 500
_AROUND = 2  # lines shown on each side of an edit
_HELD = (
    "Nothing was changed: the file would read like an attempt to steer an agent. That version is held until the user "
    "approves it with `byheart review`."
)
_FINDING = (
    "\nIt is kept as an unverified finding, because it was written after outside content was read. The user can "
    "approve it with `byheart review`."
)


class Files:
    def __init__(self, keyed: Keyed, watch: Tools) -> None:
        self._keyed, self._watch = keyed, watch

    def run(self, given: object) -> str:
        """Run a command as the model sent it."""
        if not isinstance(given, Mapping) or given.get("command") not in _COMMANDS:
            raise InvalidInputError(f"Give a command, one of: {', '.join(_COMMANDS)}.")
        tool = _tool(given["command"])
        arguments = {name: value for name, value in given.items() if name in tool.parameters["properties"]}
        text: str = getattr(self, tool.name)(**tool.checked(arguments))
        return text

    def view(self, path: str, view_range: list[int] | None = None) -> str:
        if path.rstrip("/") == FINDINGS:
            with self._keyed.reading() as files:
                names = [file.key for file in files.under(f"{ROOT}/") if file.origin == "external"]
            return self._unverified(_bounded(sorted(names))) if names else "There are no unverified files."
        path = _path(path)
        with self._keyed.reading() as files:
            found = _tree(files, path, may_be_empty=path == ROOT)
        if not found or found[0].key != path:
            return _listing(path, found)
        lines = found[0].text.split("\n")
        first, last = _span(view_range, len(lines))
        return f"Here's the content of {path} with line numbers:\n{self._shown(found[0], first, last)}"

    def create(self, path: str, file_text: str) -> str:
        path = _path(path)
        with self._writing() as files:
            _refuse_clash(files, path)
            row = files.put(path, file_text)
        return _outcome(f"File created successfully at: {path}", row)

    def str_replace(self, path: str, old_str: str, new_str: str = "") -> str:
        with self._writing() as files:
            old = _file(files, path := _path(path))
            start = _only_place(old.text, old_str)
            row = files.revise(old, text=old.text[:start] + new_str + old.text[start + len(old_str) :])
        done = _outcome(f"The file {path} has been edited.", row)
        line = old.text.count("\n", 0, start) + 1
        return f"{done}\n{self._shown(row, max(line - _AROUND, 1), line + new_str.count(chr(10)) + _AROUND)}"

    def insert(self, path: str, insert_line: int, insert_text: str) -> str:
        with self._writing() as files:
            old = _file(files, path := _path(path))
            lines = old.text.removesuffix("\n").split("\n") if old.text else []
            if not 0 <= insert_line <= len(lines):
                raise InvalidInputError(f"insert_line must be from 0 to {len(lines)}, the number of lines.")
            lines.insert(insert_line, insert_text.removesuffix("\n"))
            row = files.revise(old, text="\n".join(lines) + "\n")
        return _outcome(f"The file {path} has been edited.", row)

    def delete(self, path: str) -> str:
        path = _below_root(path)
        with self._writing() as files:
            for row in _tree(files, path):
                files.delete(row.key or "")
        return f"Successfully deleted {path}"

    def rename(self, old_path: str, new_path: str) -> str:
        old, new = _below_root(old_path), _below_root(new_path)
        with self._writing() as files:
            moving = _tree(files, old)
            if files.get(new) or new.startswith(f"{old}/"):
                raise InvalidInputError(f"{new} exists already, or is inside {old}. Choose another path.")
            _refuse_clash(files, new)
            moved = [files.revise(row, key=new + (row.key or "").removeprefix(old)) for row in moving]
            if any(row.status == "held" for row in moved):
                raise InvalidInputError("Nothing was renamed: that reads like an attempt to steer an agent.")
        return f"Successfully renamed {old} to {new}"

    def clear(self) -> str:
        with self._writing() as files:
            for file in files.under(f"{ROOT}/"):
                files.delete(file.key)
        return "All memory cleared"

    def _writing(self) -> AbstractContextManager[Writer]:
        return self._keyed.writing(self._watch.writer, self._watch.session)

    def _shown(self, row: NoteRow, first: int, last: int) -> str:
        lines = enumerate(row.text.split("\n")[first - 1 : last], first)
        text = "\n".join(f"{number:6}\t{line}" for number, line in lines)
        return self._unverified(text) if row.origin == "external" else text

    def _unverified(self, text: str) -> str:
        self._watch.expose()
        return fences.block("unverified", f"{fences.WARNING}\n  {fences.inert(text)}")


@cache
def _tool(command: str) -> Tool:
    method: Any = getattr(Files, command)
    return Tool(MethodType(method, Files))


def _path(given: str) -> str:
    """A path in its one spelling. It never reaches a file system, but one that looks like an escape is refused."""
    guard.refuse_secrets("The path", given[:4096])  # since errors repeat it
    parts = list(filter(None, given.split("/")))
    decoded = unquote(unquote(given)).replace("\\", "/").split("/")
    path = "/" + "/".join(parts)
    if not f"{given}/".startswith(f"{ROOT}/") or {".", ".."} & set(decoded) or not given.isprintable():
        raise InvalidInputError(f"A path must be inside {ROOT}, with no . or .. and no control characters.")
    if f"{path}/".startswith(f"{FINDINGS}/"):
        raise InvalidInputError(f"{FINDINGS} is only a list, which can be viewed. Choose another path.")
    return path


def _below_root(given: str) -> str:
    if (path := _path(given)) == ROOT:
        raise InvalidInputError(f"{ROOT} itself cannot be deleted or renamed. Name something inside it.")
    return path


def _file(files: Reader, path: str) -> NoteRow:
    if row := files.get(path):
        return row
    raise NotFoundError(f"The file {path} does not exist. View {ROOT} to see the files.")


def _tree(files: Reader, path: str, *, may_be_empty: bool = False) -> list[NoteRow]:
    """The file at a path, or all the files under it."""
    inside = [] if files.get(path) else files.load([file.seq for file in files.under(f"{path}/")])
    return inside if inside or may_be_empty else [_file(files, path)]


def _refuse_clash(files: Reader, path: str) -> None:
    if path == ROOT or files.under(f"{path}/"):
        raise InvalidInputError(f"{path} is a directory. Name a file inside it.")
    while (path := path.rpartition("/")[0]) != ROOT:
        if files.get(path):
            raise InvalidInputError(f"{path} is a file, so nothing can be inside it. Choose another path.")


def _span(view_range: list[int] | None, count: int) -> tuple[int, int]:
    match view_range:
        case None | []:
            return 1, count
        case [first, last] if first <= count and (last == -1 or last >= max(first, 1)):
            return max(first, 1), count if last == -1 else last
    raise InvalidInputError(f"view_range must be [first, last], with lines from 1 to {count}, or -1 for the last.")


def _only_place(text: str, wanted: str) -> int:
    start = text.find(wanted) if wanted else -1
    if start < 0:
        raise InvalidInputError("No replacement was performed: old_str did not appear verbatim. View the file again.")
    if (again := text.find(wanted, start + 1)) >= 0:
        lines = " and ".join(str(text.count("\n", 0, at) + 1) for at in (start, again))
        raise InvalidInputError(f"No replacement was performed: old_str is in lines {lines}. Make it unique.")
    return start


def _outcome(done: str, row: NoteRow) -> str:
    if row.status == "held":
        raise InvalidInputError(_HELD)
    return done + _FINDING * (row.origin == "external")


def _listing(path: str, found: Sequence[NoteRow]) -> str:
    sizes = {path: 0}
    for row in (row for row in found if row.origin != "external"):
        parts = (row.key or "").removeprefix(f"{path}/").split("/")
        names = [f"{path}/{'/'.join(parts[:depth])}{'/' * (depth < len(parts))}" for depth in (1, 2)]
        for name in {path, *names}:
            sizes[name] = sizes.get(name, 0) + len(row.text.encode())
    lines = [f"{_size(size)}\t{name}" for name, size in sorted(sizes.items())]
    findings = sum(row.origin == "external" for row in found)
    remark = f"\nNot listed: {findings} unverified, written after outside content was read. View {FINDINGS} if needed."
    header = f"Here're the files and directories up to 2 levels deep in {path}:"
    return f"{header}\n{_bounded(lines)}{remark * (findings > 0)}"


def _bounded(lines: Sequence[str]) -> str:
    more = [f"{len(lines) - _LISTED} more are not listed."] * (len(lines) > _LISTED)
    return "\n".join([*lines[:_LISTED], *more])


def _size(size: int) -> str:
    return f"{size}B" if size < 1024 else f"{size / 1024:.1f}K"
