"""A file or folder to import, and every way in which it can be unreadable."""

import io
import json
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from byheart.errors import InvalidInputError

MAX_BYTES = 2 * 1024**3
TOO_DEEP = "it is nested too deeply, or a number is too long"

_HEAD = 4096
_FIRST_ROWS = 50
_ZIP = (b"PK\3\4", b"PK\5\6")
_SQLITE = b"SQLite format 3\0"
_UNDECODED = re.compile("[\udc80-\udcff]")
_FENCED = re.compile(r"(\s*)```(?:json)?(\n.*)```\s*", re.DOTALL)  # as it is copied from a chat
# How JSON begins, even with a comment above it or its first brace lost. Markdown may begin with [a link] or [ ].
_JSON = re.compile(
    r"""(?:(?://[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)\s*)*
    (?: \{ | "[^"\n]*"\s*:\s*[\[{"] | \[[\[\s]*(?:["'{\n]|\Z|\]\s*\Z|(?:[-\d.]+|null|true|false)\s*(?:,|\]*\s*\Z)) )""",
    re.VERBOSE,
)


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.opening():
            status = path.stat()
        self.is_folder = stat.S_ISDIR(status.st_mode)
        if not self.is_folder and not stat.S_ISREG(status.st_mode):
            raise InvalidInputError(f"{path} is a pipe or a device. Save its content to a file, and import that.")
        self.is_zip = False
        if not self.is_folder:
            with self.binary() as file:
                magic = file.read(len(_SQLITE))
            if magic == _SQLITE:
                raise InvalidInputError(
                    f"{path} is a database. To restore a backup, copy it to HOME/USER/memory.db in a new home. "
                    "To merge it with this one, run byheart export there, and import that."
                )
            self.is_zip = magic.startswith(_ZIP)
        if status.st_size > MAX_BYTES and not self.is_zip:  # an export's pictures are never read
            raise InvalidInputError(f"{path} is over 2 GB, the most that one import takes. Split it.")

    @contextmanager
    def opening(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InvalidInputError(f"{self.path} cannot be read: {error.strerror}. Check the path.") from None

    def children(self) -> list[Path]:
        with self.opening():
            return sorted(path for path in self.path.iterdir() if not path.name.startswith("."))

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.opening(), self.path.open("rb") as file:
            yield file

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """What is read from it has yet to be `checked`."""
        with self.binary() as raw, io.TextIOWrapper(raw, encoding="utf-8-sig", errors="surrogateescape") as file:
            yield file

    def checked(self, text: str, line: int) -> str:
        """`text` begins on the given line."""
        if not text.isascii() and (found := _UNDECODED.search(text)):
            line += text.count("\n", 0, found.start())
            raise InvalidInputError(f"{self.path} is not UTF-8 text (line {line}). Save it as UTF-8.")
        if "\0" in text:
            raise InvalidInputError(f"{self.path} is binary, or text that is not UTF-8. Give a UTF-8 text file.")
        return text

    @cached_property
    def head(self) -> str:
        """Enough of the beginning to recognise a format by. Damage past its first line is for the reader to judge."""
        with self.open() as file:
            head = file.read(_HEAD)
        self.checked(head.partition("\n")[0], 1)
        return head.lstrip() or self.text.lstrip()[:_HEAD]

    @cached_property
    def text(self) -> str:
        with self.open() as file:
            return self.checked(file.read(), 1)

    @cached_property
    def is_json(self) -> bool:
        """Whether it is meant as JSON, broken or not. Only for text with no sign of either does the name decide."""
        named = self.path.suffix.lower() in (".json", ".jsonl") and not self.head.startswith(("#", "- ", "* ", "<!--"))
        fenced = self.head.startswith("```json") and self.text.count("```") == 2 and _FENCED.fullmatch(self.text)
        return named or bool(fenced or _JSON.match(self.head))

    @cached_property
    def json(self) -> Any:
        """The file's one JSON value; None if it is not JSON, or is sound JSON Lines."""
        if not self.is_json:
            return None
        first, _, rest = self.head.partition("\n")
        if first.rstrip().endswith("}") and rest.lstrip().startswith("{"):
            for _ in self.json_lines():
                pass
            return None
        fenced = _FENCED.fullmatch(self.text)
        return self._parsed(fenced[1] + fenced[2] if fenced else self.text, 1)

    def json_lines(self) -> Iterator[tuple[int, Any]]:
        """Each line's number and value, a line at a time."""
        with self.open() as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    yield number, self._parsed(self.checked(line, number), number)

    def rows(self) -> Iterator[tuple[int, dict[str, Any] | None]]:
        """Each line's number and object, or None if it is not a sound one."""
        with self.open() as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    try:
                        row = self._parsed(self.checked(line, number), number)
                    except InvalidInputError:
                        row = None
                    yield number, row if isinstance(row, dict) else None

    def first_rows(self) -> list[dict[str, Any]]:
        """Enough objects to recognise JSON Lines by: none, unless the first line is one."""
        with self.open() as file:
            if not file.read(_HEAD).lstrip().startswith("{"):
                return []
        rows = [row for _, row in islice(self.rows(), _FIRST_ROWS)]
        return [row for row in rows if row] if rows[0] else []

    def broken(self, place: str) -> InvalidInputError:
        return InvalidInputError(f"{self.path} has broken JSON at {place}. Correct it and import again.")

    def _parsed(self, text: str, line: int) -> Any:
        try:
            return _DECODER.decode(text.rstrip())
        except json.JSONDecodeError as error:
            place = f"line {line + error.lineno - 1}, column {error.colno}: {error.msg.removesuffix(' at')}"
        except (RecursionError, ValueError):
            place = f"line {line} or below: {TOO_DEEP}"
        raise self.broken(place)


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that was typed twice keeps both values, as one list."""
    found = dict(pairs)
    if len(found) == len(pairs):
        return found
    repeats: dict[str, list[Any]] = {key: [] for key in found}
    for key, value in pairs:
        repeats[key].append(value)
    for key, values in repeats.items():
        if len(values) > 1:
            found[key] = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_keeping_repeats)
