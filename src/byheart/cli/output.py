"""Everything that is printed passes through here, so that stored text can never drive the terminal."""

import io
import json
import os
import re
import shutil
import sys
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime
from typing import Any, NamedTuple

import click

# Control characters but tab and newline, and the marks that reorder or break a line.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STYLES: dict[str, dict[str, Any]] = {
    "id": {"fg": "cyan"},
    "bold": {"bold": True},
    "dim": {"dim": True},
    "good": {"fg": "green"},
    "warn": {"fg": "yellow"},
    "bad": {"fg": "red"},
}
_WIDEST = 110
_NARROWEST = 20


class Styled(NamedTuple):
    text: str
    style: str


def set_encodings() -> None:
    """Pipes and files get UTF-8 in any locale. A terminal gets escapes for what it cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def safe(text: str) -> str:
    """The text at the same length, with a visible stand-in for each control character."""
    return _CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", text)


def say(*parts: str | Styled, err: bool = False) -> None:
    """Print exactly one line."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo("".join(map(_painted, parts)), err=err, color=False if plain else None)


def _painted(part: str | Styled) -> str:
    if isinstance(part, str):
        return safe(part).replace("\n", " ")
    return click.style(_painted(part.text), **_STYLES[part.style]) if part.text else ""


def hint(text: str) -> None:
    say(Styled(text, "dim"))


def warn(message: str) -> None:
    say(Styled("warning: ", "warn"), message, err=True)


def error(message: str) -> None:
    say(Styled("error: ", "bad"), message, err=True)


def entry(label: str, text: str, *details: str, style: str = "id") -> None:
    """A label, with a text and dim lines of detail hanging beside it."""
    indent = len(label) + 2
    lines: list[str | Styled] = [*_wrapped(text, indent)]
    lines += [Styled(line, "dim") for detail in details if detail for line in _wrapped(detail, indent)]
    say(Styled(label, style), "  ", lines[0])
    for line in lines[1:]:
        say(" " * indent if line else "", line)


def _wrapped(text: str, indent: int) -> Iterator[str]:
    """Lines that fit the terminal. For a pipe they stay whole, so that grep finds them."""
    lines = text.replace("\r\n", "\n").split("\n")
    if not sys.stdout.isatty():
        yield from lines
        return
    room = max(min(shutil.get_terminal_size().columns, _WIDEST) - indent, _NARROWEST)
    for whole in lines:
        line, used = "", 0
        for word in re.findall(r"\s*(?:[\0-\u2e7f](?<!\s))+|\s*\S", whole.expandtabs(4)):  # CJK breaks anywhere
            if line and used + _columns(word) > room:
                yield line
                line, used, word = "", 0, word.lstrip()
            line, used = line + word, used + _columns(word)
        yield line


def _columns(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def as_json(value: object) -> None:
    """Records become objects. It is all ASCII, so no encoding and no terminal can alter it."""
    click.echo(json.dumps(value, default=_jsonable, indent=2 if sys.stdout.isatty() else None))


def _jsonable(value: Any) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}


def document(pieces: Iterable[str]) -> None:
    """Print a file's content: exactly as it is, unless to a terminal."""
    sys.stdout.writelines(map(safe, pieces) if sys.stdout.isatty() else pieces)
    sys.stdout.flush()


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A running count on stderr, once work has gone on for a while: in place on a terminal, else a line at times."""
    live = sys.stderr.isatty()
    pause = 0.2 if live else 5.0
    done, due, shown = 0, time.monotonic() + pause, ""

    def advance(more: int) -> None:
        nonlocal done, due, shown
        done += more
        if time.monotonic() >= due:
            due, shown = time.monotonic() + pause, f"{label}: {done:,}" + (f" of {total:,}" if total else "")
            click.echo(f"{shown}\r" if live else shown, err=True, nl=not live)

    try:
        yield advance
    finally:
        if live and shown:
            click.echo(" " * len(shown) + "\r", err=True, nl=False)
