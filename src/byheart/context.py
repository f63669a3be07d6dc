"""The blocks of notes that a model is given: at the start of a session, and with each new message."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest

from byheart.common import fences, times
from byheart.records import Hit, Note

SHORTEST_LINE = 30

_NOTE_ITEM = re.compile(r"^- \[([^\s,]+), .*(?:\n  .*)*\n?", re.MULTILINE)


def line(item: Note | Hit, text: str | None = None) -> str:
    """A note or a turn as a model sees it, everywhere. `text` may be a part of it."""
    if isinstance(item, Hit) and item.kind == "turn":
        start, about = place(item.session or ""), [f"turn {item.position}", item.name or item.role or ""]
    else:
        start, about = item.id, [item.scope, *["pinned"] * (isinstance(item, Note) and item.pinned)]
        about += ["by agent"] * (item.origin == "agent")
    topic = f"{item.topic}: " if item.topic else ""
    return mark(start) + fences.inert(f"{', '.join([times.day(item.at), *about])}] {topic}{text or item.text}")


def mark(start: str) -> str:
    """How an item's line begins, by which erasure finds its copies."""
    return f"- [{fences.inert(start)}, "


def place(session: str) -> str:
    return f"session {session}"


def opening(scopes: Iterable[Sequence[Note]], total: int, findings: int, max_chars: int) -> str:
    """Pinned notes, then the newest of each scope in turn, so that a large project cannot crowd out the user."""
    notes = [note for rank in zip_longest(*scopes) for note in rank if note]
    waiting = f"{_count(findings, 'unverified finding')} from outside sources not loaded." if findings else ""
    return _fitted(sorted(notes, key=lambda note: not note.pinned), total, waiting, max_chars)


def relevant(notes: Sequence[Note], max_chars: int, findings: int = 0) -> str:
    matching = f"Also on this subject: {_count(findings, 'unverified finding')}, which recall_notes can show."
    return _fitted(notes, len(notes), matching if findings else "", max_chars)


def ids_in(block: str) -> set[str]:
    """The notes that a block shows."""
    return set(_NOTE_ITEM.findall(block))


def without(block: str, ids: Collection[str]) -> str:
    """A block less these notes, or "" if it has no others."""
    rest = _NOTE_ITEM.sub(lambda item: "" if item[1] in ids else item[0], block)
    return rest if rest == block or ids_in(rest) else ""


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
