"""The blocks of notes that a model is given: at the start of a session, and with each new message."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

from byheart import fences, times
from byheart.records import Note

SHORTEST_LINE = 30


def line(note: Note) -> str:
    """One note as a model sees it, everywhere."""
    marks = [
        note.id,
        times.day(note.at),
        note.scope,
        *["pinned"] * note.pinned,
        *["by agent"] * (note.origin == "agent"),
    ]
    topic = f"{note.topic}: " if note.topic else ""
    return "- " + fences.inert(f"[{', '.join(marks)}] {topic}{note.text}")


def opening(scopes: Iterable[Sequence[Note]], total: int, findings: int, max_chars: int) -> str:
    """Pinned notes, then the newest of each scope in turn, so that a large project cannot crowd out the user."""
    notes = [note for rank in zip_longest(*scopes) for note in rank if note]
    waiting = f"{_count(findings, 'unverified finding')} from outside sources not loaded." if findings else ""
    return _fitted(sorted(notes, key=lambda note: not note.pinned), total, waiting, max_chars)


def relevant(notes: Sequence[Note], max_chars: int) -> str:
    return _fitted(notes, len(notes), "", max_chars)


def _fitted(notes: Sequence[Note], total: int, remark: str, max_chars: int) -> str:
    if not total and not remark:
        return ""
    lines = list(map(line, notes))
    if len(lines) == total and len(whole := _block(lines, 0, remark)) <= max_chars:
        return whole
    shown, room = [], max_chars - len(_block([], total, remark))
    for text in lines:
        if len(text) < room:
            shown.append(text)
            room -= len(text) + 1
    forms = (_block(shown, total - len(shown), remark), _omission(total), "")
    return next(form for form in forms if len(form) <= max_chars)


def _block(lines: Sequence[str], left_out: int, remark: str) -> str:
    body = ["Notes from earlier sessions:", *lines, _omission(left_out), remark]
    return fences.block("memory", "\n".join(filter(None, body)))


def _omission(count: int) -> str:
    return f"{_count(count, 'note')} left out; search memory for more." if count else ""


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
