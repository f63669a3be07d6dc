"""A large JSON array, one element at a time."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from byheart.errors import InvalidInputError
from byheart.formats.source import TOO_DEEP, Source

MAX_ELEMENT = 256 * 1024**2

_CHUNK = 256 * 1024
_TOKEN = 32  # trouble this near the end of what has been read may be only a token cut in two
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def elements(source: Source) -> Iterator[Any]:
    with source.open() as file:
        window = _Window(source, file)
        window.take("[")
        if window.peek() == "]":
            window.take("]")
        else:
            yield window.value()
            while window.take(",]") == ",":
                yield window.value()
        if window.peek():
            raise window.broken("Extra data")


class _Window:
    """The part of the file between the last element and as far as has been read."""

    def __init__(self, source: Source, file: IO[str]) -> None:
        self._source, self._file = source, file
        self._text, self._at = "", 0
        self._line, self._column = 1, 1  # of the text's start

    def peek(self) -> str:
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def take(self, marks: str) -> str:
        if not (mark := self.peek()) or mark not in marks:
            raise self.broken(f"Expecting {' or '.join(map(repr, marks))}")
        self._at += 1
        return mark

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _TOKEN
                if not (cut and self._read_on()):
                    self._at = error.pos
                    raise self.broken(error.msg.removesuffix(" at")) from None
            except (RecursionError, ValueError):
                raise self.broken(TOO_DEEP) from None
            else:
                if end <= len(self._text) - _TOKEN or not self._read_on():
                    self._at = end
                    return value

    def broken(self, problem: str) -> InvalidInputError:
        line, column = self._place(self._at)
        return self._source.broken(f"line {line}, column {column}: {problem}")

    def _read_on(self) -> bool:
        """Doubles what is held, so that a long element is parsed only a few times."""
        held = len(self._text) - self._at
        if held >= MAX_ELEMENT:
            raise InvalidInputError(f"{self._source.path} has a conversation of over 256 MB. Take that one out.")
        if not (more := self._file.read(max(held, _CHUNK))):
            return False
        self._source.checked(more, self._place(len(self._text))[0])
        self._line, self._column = self._place(self._at)
        self._text, self._at = self._text[self._at :] + more, 0
        return True

    def _place(self, at: int) -> tuple[int, int]:
        lines = self._text.count("\n", 0, at)
        return self._line + lines, at - self._text.rfind("\n", 0, at) if lines else self._column + at
