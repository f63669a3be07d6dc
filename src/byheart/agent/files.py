"""The agent's file tools, which reach one folder and never the memory's home."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from byheart.common import drafts
from byheart.common.home import expanded
from byheart.errors import InvalidInputError
from byheart.guard import secrets

MAX_BYTES = 2_000_000

_PAGE = 8_000  # characters
_ENTRIES = 150
_MARKER = "[redacted: "
_GIT = re.compile(r"(?:\.git|git~1)[. ]*(?::.*)?", re.IGNORECASE)  # with the names that Windows takes for it


class Folder:
    """A folder that paths cannot lead out of, less the home."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root, self._home = _real(expanded(root)), expanded(home)

    def homes(self) -> list[Path]:
        """The home, and wherever a person has linked a user's folder or Markdown to."""
        inside = (path for pattern in ("*", "*/*", "*/projects/*") for path in self._home.glob(pattern))
        return [_real(self._home), *(_real(path) for path in inside if path.is_symlink())]

    def refusal(self, real: Path, homes: list[Path]) -> str | None:
        if not real.is_relative_to(self.root):
            return "is outside the project. Give a path inside it"
        if any(_within(real, home) for home in homes):
            return "is part of the memory. Use the memory tools instead"
        return None

    def find(self, path: str) -> Path:
        real = _real(self.root / drafts.name_of(path, "A path"))
        if refusal := self.refusal(real, self.homes()):
            raise InvalidInputError(f"{path} {refusal}.")
        return real


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _within(path: Path, folder: Path) -> bool:
    """By name in any case, as the folder may not exist yet, or by identity, as it may have other names."""
    if Path(str(path).casefold()).is_relative_to(str(folder).casefold()):
        return True
    return any(_is_same(each, folder) for each in (path, *path.parents))


def _is_same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"{name}: {error.strerror}. Check the path and its permissions.") from None


def redacted_lines(path: Path, name: str) -> list[str]:
    """A text file's lines. Secrets go before anything is cut, and every line keeps its number."""
    with _reporting(name):
        if path.stat().st_size > MAX_BYTES:
            raise InvalidInputError(f"{name} is over {MAX_BYTES // 10**6} MB, the most that is read. Split it.")
        if not path.is_file():
            raise InvalidInputError(f"{name} is not a regular file. For a folder, use list_files.")
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    if drafts.repaired(text) != text:
        raise InvalidInputError(f"{name} is not UTF-8 text. If it is text, save it as UTF-8.")
    pieces, done = [], 0
    for kind, start, end in secrets.find(text):
        pieces += [text[done:start], f"{_MARKER}{kind}]", "\n" * text.count("\n", start, end)]
        done = end
    text = secrets.redact("".join([*pieces, text[done:]])) if pieces else text
    return text.removesuffix("\n").split("\n")


def file_tools(root: Path, home: Path, confirm: Callable[[str], bool] | None) -> list[Callable[..., Any]]:
    """`confirm` puts a question to the person before each write. None means that nobody can answer."""
    tools = _Files(Folder(root, home), confirm)
    return [tools.list_files, tools.read_file, tools.write_file]


class _Files:
    def __init__(self, folder: Folder, confirm: Callable[[str], bool] | None) -> None:
        self._folder, self._confirm = folder, confirm

    def list_files(self, path: Annotated[str, "A folder of the project."] = ".", offset: int = 0) -> str:
        """List one folder of the project. The names of folders end in a slash."""
        start, homes = drafts.count_of(offset, "offset"), self._folder.homes()
        with _reporting(path):
            entries = sorted(self._folder.find(path).iterdir())
            names = [
                secrets.redact(drafts.repaired(entry.name)).replace("\n", " ") + "/" * entry.is_dir()
                for entry in entries[start : start + _ENTRIES]
                if not self._folder.refusal(_real(entry), homes)
            ]
        if (left := len(entries) - start - _ENTRIES) > 0:
            names.append(f"[{left:,} more. Call again with offset={start + _ENTRIES}.]")
        return "\n".join(names) or "There are no files to list."

    def read_file(self, path: Annotated[str, "Relative to the project."], line: int = 1, column: int = 1) -> str:
        """Read a text file of the project, from a line on. Secrets are shown as [redacted: ...]."""
        lines = redacted_lines(self._folder.find(path), path)
        if not 1 <= line <= len(lines) or not 1 <= column <= len(lines[line - 1]) + 1:
            raise InvalidInputError(f"{path} has no such place. Give a line from 1 to {len(lines)}, and no column.")
        rest = "\n".join(lines[line - 1 :])[column - 1 :]
        if len(rest) <= _PAGE:
            return rest or "[There is no text here.]"
        if (end := rest.rfind("\n", 0, _PAGE + 1)) < 0:
            page, onward = rest[:_PAGE], f"line={line}, column={column + _PAGE}"
        else:
            page, following = rest[:end], line + rest.count("\n", 0, end + 1)
            onward = f"line={following}"
        return f"{page}\n[The file has {len(lines):,} lines. For more, call again with {onward}.]"

    def write_file(self, path: Annotated[str, "Relative to the project."], content: str) -> str:
        """Create a text file in the project, or replace all of one. The user is asked first."""
        target, data = self._writable(path), drafts.plain(content, "The content").encode()
        if len(data) > MAX_BYTES:
            raise InvalidInputError(f"A file holds at most {MAX_BYTES // 10**6} MB. Write several.")
        if self._confirm is None:
            raise InvalidInputError("Nothing was written: nobody is there to allow it. Put the text in your answer.")
        name = target.relative_to(self._folder.root).as_posix()  # where it really goes, if the path is a link
        with _reporting(path):
            if not self._confirm(_question(target, name, content, len(data))):
                raise InvalidInputError(f"The user did not allow writing {name}. Do not try again unless asked.")
            if self._writable(path) != target:
                raise InvalidInputError(f"{path} moved while the user was asked, so nothing was written. Try again.")
            _replace(target, data)
        return f"Wrote {len(data):,} bytes to {name}."

    def _writable(self, path: str) -> Path:
        target = self._folder.find(path)
        if any(map(_GIT.fullmatch, (*Path(path).parts, *target.relative_to(self._folder.root).parts))):
            raise InvalidInputError(f"{path} is inside .git, where nothing may be written. Choose another path.")
        with _reporting(path):
            if os.path.lexists(target) and not target.is_file():
                raise InvalidInputError(f"{path} is not a regular file. Give the path of one.")
        return target


def _question(target: Path, name: str, content: str, size: int) -> str:
    if not target.exists():
        return f"Create {name} ({size:,} bytes)?"
    if _MARKER in content and any(_MARKER in line for line in redacted_lines(target, name)):
        raise InvalidInputError(f"That would put a marker in the place of a secret in {name}. Ask the user to edit it.")
    if not os.access(target, os.W_OK):
        raise InvalidInputError(f"{name} is read-only. Ask the user to edit it.")
    return f"Replace {name} ({target.stat().st_size:,} bytes) with {size:,} bytes?"


def _replace(target: Path, data: bytes) -> None:
    """Whole or not at all. A new file also leaves alone any other hard link to the old one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".byheart-{os.urandom(6).hex()}")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
