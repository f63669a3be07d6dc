"""What waits for a person: held notes, findings and likely duplicates, each with its source."""

from datetime import datetime

from byheart.common import times
from byheart.common.entries import Filter
from byheart.core import Core, hits
from byheart.guard import notes as guard
from byheart.records import Note, Pending, Turn
from byheart.store import entries, rows, sessions
from byheart.store.ledger import Ledger
from byheart.upkeep.browsing import Page, Window

_LATEST = 500  # how many of the newest notes are checked for duplicates
_NEARBY = 250  # how many turns before a note, and after it, may be its source
_SHARED_WORDS = 0.5


def pending(core: Core) -> list[Pending]:
    return [*awaiting(core, Window(1, 2**31)).items, *duplicates(core, Window(1, _LATEST)).items]


def awaiting(core: Core, window: Window) -> Page[Pending]:
    """Held notes and findings, the oldest first."""
    core.live.sync()
    with core.store.read() as ledger:
        page = window.of(rows.awaiting(ledger, core.projects()))
        notes = [row.record(ledger.now) for row in rows.in_order(ledger, page.items)]
        return Page([_awaiting(ledger, note) for note in notes], page.total, page.window)


def _awaiting(ledger: Ledger, note: Note) -> Pending:
    if note.status == "held":
        reason = guard.why_held(note.text, note.topic, *note.tags) or "it was held when it was saved"
        return Pending("held", note, reason, _source(ledger, note))
    return Pending("finding", note, "it was saved after outside content was read", _source(ledger, note))


def _source(ledger: Ledger, note: Note) -> Turn | None:
    """The turn before the note that shares most of its words, leaving aside what byheart itself answered."""
    turns = _around(ledger, note.session, note.at) if note.session else []
    words = _words(note.text)
    candidates = [turn for turn in turns if turn.text and note.id not in turn.text and turn.origin != "agent"]
    earlier = [turn for turn in candidates if turn.at <= note.at] or candidates
    return max(reversed(earlier), key=lambda turn: len(words & _words(turn.text)), default=None)


def _around(ledger: Ledger, session: str, when: datetime) -> list[Turn]:
    last = sessions.position_at(ledger, session, times.micros(when, "at"))
    return sessions.turns(ledger, session, max(last - _NEARBY, 0), 2 * _NEARBY)


def duplicates(core: Core, window: Window) -> Page[Pending]:
    """Notes whose closest older note also shares most of their words. A person decides, since a number may differ.

    Each check is a search, so the window and the total count the notes that are checked, the newest first.
    """
    head = core.live.sync()
    with core.store.read() as ledger:
        latest, total, window = window.of(rows.unreviewed(ledger, core.projects(), _LATEST))
        encoded = entries.by_seq(ledger, [row.seq for row in latest])
    found = []
    for row in (row for row in latest if row.seq in encoded):  # the others were erased a moment ago
        older = Filter(times.now(), core.project, "note", until=row.at, loadable=True)
        matches = [match for match in core.finder.similar(head, encoded[row.seq], older, 3) if match.seq < row.seq]
        with core.store.read() as ledger:
            twin = next((note for note in hits.notes(ledger, matches) if _overlap(row.text, note.text)), None)
        if twin:
            found.append(Pending("duplicate", row.record(ledger.now), "it is much like an older note", None, twin))
    return Page(found, total, window)


def _overlap(first: str, second: str) -> bool:
    a, b = _words(first), _words(second)
    return len(a & b) > _SHARED_WORDS * len(a | b)


def _words(text: str) -> set[str]:
    return {word.strip(".,;:!?\"'()").removesuffix("s") for word in text.casefold().split()}
