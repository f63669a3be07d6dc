"""Whatever is typed into the Markdown between writes, nothing raises and no untouched note is lost.

An input is a list of steps, separated by byte 1. A step is an action, a place, and the bytes to type or save.
"""

import re
import tempfile
import warnings
from contextlib import suppress
from unittest.mock import patch

import atheris
from common import MARKDOWN, Lengths, run

with atheris.instrument_imports(include=["byheart"]):
    from byheart import ByheartWarning, InvalidInputError, Memory, SecretError

TOPICS = [None, "food", "work"]
REVISION = re.compile(rb"<!--\s*byheart revision \d{1,18}\.[0-9a-f]+[^<>\n]*-->")


class Run:
    def __init__(self, memory):
        self.memory, self.path = memory, memory.path("user")
        self.watched = set()  # notes whose lines nobody has touched
        self.copies = [self.path.read_bytes()]

    def step(self, number, action, place, typed):
        if action in b"nrfu":
            self.write(number, action, place, typed.decode(errors="replace"))
            self.check_reading_changes_nothing()
        else:
            self.edit(action, place, typed)
        stored = "\n".join(note.text for note in self.memory.notes())
        assert all(text in stored for text in self.watched), (self.watched, stored, self.path.read_bytes())

    def write(self, number, action, place, text):
        notes = self.memory.notes()
        old = notes[place % len(notes)] if notes and action in b"fu" else None
        if old:
            self.watched = {watched for watched in self.watched if watched not in old.text}
        with suppress(InvalidInputError, SecretError):
            if action == ord("n"):
                self.watched.add(self.memory.remember(f"Watched {number:03}", topic=TOPICS[place % 3]).note.text)
            elif old and action == ord("f"):
                self.memory.forget(old.id)
            else:
                topic, _, text = text.rpartition("\2")
                self.memory.remember(text, topic=topic or None, replaces=old and old.id)
        self.copies.append(self.path.read_bytes())

    def edit(self, action, place, typed):
        before = self.path.read_bytes()
        lines = before.splitlines(keepends=True)
        line, byte = place % (len(lines) + 1), place % (len(before) + 1)
        after = {
            "a": before + typed,
            "b": before[:byte] + typed + before[byte:],
            "c": b"".join([*lines[:line], typed, b"\n", *lines[line + 1 :]]),
            "d": b"".join(lines[:line] + lines[line + 1 :]),
            "m": b"".join(lines[line:] + lines[:line]),
            "o": self.copies[place % len(self.copies)] + typed,
            "w": typed,
            "x": before[:byte] + before[byte + len(typed) :],
        }.get(chr(action), b"".join([*lines[:line], typed, b"\n", *lines[line:]]))
        self.path.write_bytes(after)
        self.watched = {text for text in self.watched if left_alone(text.encode(), before, after)}

    def check_reading_changes_nothing(self):
        notes, data = self.memory.notes(status=None), self.path.read_bytes()
        self.path.write_bytes(data + b"\n")  # so that it is read again
        assert self.memory.notes(status=None) == notes, (notes, self.memory.notes(status=None), data)
        self.path.write_bytes(data)


def left_alone(text, before, after):
    """Its line is still there, and was not commented out or put into front matter."""
    own = {line for line in before.splitlines() if text in line}
    above, _, below = REVISION.sub(b"", after.replace("\ufeff".encode(), b"")).partition(text)
    commented = b"<!--" in above and b"-->" in below
    in_front = above.startswith(b"---") and (b"---" in below or b"..." in below)
    return own <= set(after.splitlines()) and not commented and not in_front and bool(own or text not in after)


def check(data):
    with tempfile.TemporaryDirectory() as home, Memory(home, embedder=Lengths()) as memory:
        steps = Run(memory)
        for number, step in enumerate([b"n0", b"n1", *data.split(b"\1")[:10], b"n2"]):
            if len(step) >= 2:
                steps.step(number, step[0], step[1], step[2:])


SEEDS = [
    b"i1- Likes tea\1n1\1c2* Likes coffee\1u0Likes cocoa\1d0",
    b"r0tools\2Run:\n```sh\n# make\n```\1i0# Notes\1f0\1o1A plain line",
    b"i0---\nname: x\n---\1a0\n## food\n1. One\n   more\n\n> quoted\1r0<!-- a -->\1m3",
    b"w0Title\n===\n\n| a |\n| b |\n\1b5```\1n0\1x9abc",
]

warnings.simplefilter("ignore", ByheartWarning)
with patch("time.sleep"):  # the wait for an editor that is halfway through saving
    run(check, SEEDS, [*MARKDOWN, "\2", *(f"\1{action}1" for action in "nrfuabcdimowx")])
