"""Turn messages into turns: what may be kept of each, and whose it is."""

from collections.abc import Iterable, Mapping

from byheart import drafts, messages
from byheart.finder import by_words
from byheart.messages import Message
from byheart.records import Origin
from byheart.store import sessions
from byheart.store.ledger import Ledger
from byheart.store.sessions import Said


def prepared(read: Iterable[Message]) -> list[Message]:
    return [messages.bounded(message) for message in read]


def record(
    ledger: Ledger,
    session: str,
    project: str,
    ready: list[Message],
    at: int | None,
    origins: Mapping[str, Origin] | None = None,
) -> list[int]:
    """Append the prepared messages that the session lacks, and return their seqs. They are embedded afterwards."""
    known = sessions.find(ledger, drafts.name_of(session, "A session's id"))
    outside = bool(known and known.outside)
    said = []
    for message in sessions.unseen(ledger, session, ready):
        outside |= message.role == "tool"
        origin: Origin = "person" if message.role == "user" else "external" if outside else "agent"
        said.append(Said(message, (origins or {}).get(message.id or "", origin)))
    return sessions.append(ledger, session, project, said, at, by_words)
