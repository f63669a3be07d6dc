"""Turn messages into turns: what may be kept of each, and whose it is."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from byheart.common import messages
from byheart.common.messages import Message
from byheart.guard import notes, turns
from byheart.guard.trust import Exposure, Vouch
from byheart.records import Origin, Session
from byheart.store import sessions
from byheart.store.ledger import Ledger
from byheart.store.sessions import Said

_LOOK_BACK = 200  # turns in which to look for the call that a new result answers


class Prepared(NamedTuple):
    messages: list[Message]
    altered: bool


def prepared(read: Iterable[Message]) -> Prepared:
    """Messages within the limits and without secrets. This is the slow part, so it is done before taking the lock."""
    pairs = [(message, turns.redacted(messages.bounded(message))) for message in read]
    return Prepared([kept for _, kept in pairs], any(given.body != kept.body for given, kept in pairs))


def record(
    ledger: Ledger, session: str, project: str, ready: Prepared, at: int | None, vouch: Vouch | None = None
) -> list[int]:
    """Append the messages that the session lacks, and return their seqs. They are embedded afterwards."""
    known = sessions.find(ledger, notes.name_of(session, "A session's id"))
    fresh = sessions.unseen(ledger, session, ready.messages)
    exposure = Exposure(known.trusted, outside=known.outside, vouch=vouch) if known else Exposure(vouch=vouch)
    if known and not known.outside and any(message.results() for message in fresh):
        for turn in sessions.turns(ledger, session, known.turns - _LOOK_BACK):
            exposure.note_calls(Message(dict(turn.message)))
    seqs = sessions.append(ledger, session, project, [Said(m, exposure.read(m)) for m in fresh], at)
    if seqs:
        sessions.mark(ledger, session, project, outside=exposure.outside, altered=ready.altered)
    return seqs


def restore(
    ledger: Ledger, session: Session, project: str, ready: Prepared, origins: Mapping[str, Origin]
) -> list[int]:
    """The same for byheart's own export, which says whose each turn is."""
    fresh = sessions.unseen(ledger, notes.name_of(session.id, "A session's id"), ready.messages)
    trusted = [notes.name_of(name, "A tool's name") for name in session.trusted]
    seqs = sessions.append(ledger, session.id, project, [Said(m, origins[str(m.id)]) for m in fresh], None)
    if seqs:
        sessions.set_trusted(ledger, session.id, trusted)
        sessions.mark(ledger, session.id, project, outside=session.outside, altered=session.altered or ready.altered)
    return seqs
