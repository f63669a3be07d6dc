"""Sessions and their turns."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from byheart.entries import Source
from byheart.errors import InvalidInputError, NotFoundError
from byheart.messages import Message
from byheart.records import Origin, Session, Turn
from byheart.store import entries
from byheart.store.database import Row
from byheart.store.ledger import Ledger, token
from byheart.store.notes import Encode
from byheart.times import moment

_TITLE = 80
_UNSEARCHED = ("system", "developer", "tool")  # their turns are kept only for resuming
_SESSIONS = "SELECT id, project, title, started, updated, turns, outside FROM sessions WHERE owner = :owner AND "
_TURNS = "SELECT seq, id, session, position, role, name, origin, at, text, message FROM turns WHERE owner = :owner AND "


class Said(NamedTuple):
    """A message that is fit to be stored."""

    message: Message
    origin: Origin


def find(ledger: Ledger, id: str) -> Session | None:
    row = ledger.row(_SESSIONS + "id = :id", id=id)
    return _session(row) if row else None


def get(ledger: Ledger, id: str) -> Session:
    if session := find(ledger, id):
        return session
    raise NotFoundError("There is no session with that id. List the sessions to see their ids.")


def listed(ledger: Ledger, project: str | None) -> list[Session]:
    """The sessions of a project and of none, or (None) of every project. The latest comes first."""
    where = "TRUE" if project is None else "project IN ('', :project)"
    return list(map(_session, ledger.rows(f"{_SESSIONS} {where} ORDER BY updated DESC, id", project=project)))


def turns(ledger: Ledger, session: str, start: int = 0) -> list[Turn]:
    where = "session = :session AND position >= :start ORDER BY position"
    return list(map(_turn, ledger.rows(_TURNS + where, session=session, start=start)))


def count_turns(ledger: Ledger) -> int:
    return int(ledger.value("SELECT coalesce(sum(turns), 0) FROM sessions WHERE owner = :owner"))


def by_seq(ledger: Ledger, seqs: Iterable[int]) -> dict[int, Turn]:
    return {row[0]: _turn(row) for row in ledger.among(_TURNS + "seq IN ({})", seqs)}


def projects_of(ledger: Ledger, seqs: Iterable[int]) -> dict[int, str]:
    sql = """SELECT seq, project FROM turns t JOIN sessions s ON s.owner = :owner AND s.id = t.session
        WHERE t.owner = :owner AND seq IN ({})"""
    return dict(ledger.among(sql, seqs))


def unseen(ledger: Ledger, session: str, messages: Iterable[Message]) -> list[Message]:
    """The messages whose ids are not in the session yet."""
    sql = "SELECT 1 FROM turns WHERE owner = :owner AND session = :session AND id = :id"
    fresh: dict[object, Message] = {}
    for message in messages:
        if message.id is None or not ledger.row(sql, session=session, id=message.id):
            fresh.setdefault(message.id or object(), message)
    return list(fresh.values())


def append(ledger: Ledger, id: str, project: str, said: Iterable[Said], at: int | None, encode: Encode) -> list[int]:
    """Add turns to a session, which begins in `project` if it is new. Returns their seqs."""
    session = find(ledger, id)
    position, title = (session.turns, session.title) if session else (0, "")
    seqs, moments, outside = [], [], False
    for message, origin in said:
        ledger.revise()
        role, words = message.role, message.words
        seqs.append(ledger.next_seq())
        moments.append(next(when for when in (message.at, at, ledger.now) if when is not None))
        simple = message.body == {"role": role, "content": words}
        ledger.rows(
            """INSERT INTO turns
            VALUES (:owner, :seq, :id, :session, :position, :role, :name, :origin, :at, :text, :body)""",
            seq=seqs[-1], id=message.id or token() + token(), session=id, position=position, role=role,
            name=message.name, origin=origin, at=moments[-1], text=words,
            body=None if simple else json.dumps(message.body, ensure_ascii=False),
        )  # fmt: skip
        if words.strip() and role not in _UNSEARCHED:
            entries.put(ledger, seqs[-1], encode(Source("turn", words, message.name or "")))
        title = title or (title_of(words) if role == "user" else "")
        outside |= origin == "external"
        position += 1
    if seqs:
        ledger.rows(
            """INSERT INTO sessions VALUES (:owner, :id, :project, :title, :started, :updated, :turns, :outside)
            ON CONFLICT (owner, id) DO UPDATE SET title = :title, turns = :turns, outside = sessions.outside | :outside,
                started = CASE WHEN sessions.turns = 0 THEN :started ELSE sessions.started END, updated = :updated""",
            id=id, project=project, title=title, started=moments[0], updated=moments[-1], turns=position,
            outside=int(outside),
        )  # fmt: skip
    return seqs


def title_of(words: str) -> str:
    return " ".join(words[: 4 * _TITLE].split())[:_TITLE]


def withdraw(ledger: Ledger, seqs: list[int]) -> None:
    """Take imported turns out again. They must be the last of their sessions."""
    first: dict[str, tuple[int, int]] = {}
    for id, position in ledger.among("SELECT session, position FROM turns WHERE owner = :owner AND seq IN ({})", seqs):
        start, count = first.get(id, (position, 0))
        first[id] = (min(start, position), count + 1)
    for id, (start, count) in first.items():
        if get(ledger, id).turns != start + count:
            raise InvalidInputError(f"Session {id} has gone on since that import. Erase the session instead.")
        ledger.rows("UPDATE sessions SET turns = :turns WHERE owner = :owner AND id = :id", turns=start, id=id)
        ledger.rows("DELETE FROM sessions WHERE owner = :owner AND id = :id AND turns = 0", id=id)
    ledger.among("DELETE FROM turns WHERE owner = :owner AND seq IN ({})", seqs)
    entries.remove(ledger, seqs)


def _session(row: Row) -> Session:
    id, project, title, started, updated, count, outside = row
    return Session(id, project or None, title, moment(started), moment(updated), count, bool(outside))


def _turn(row: Row) -> Turn:
    _, id, session, position, role, name, origin, at, words, stored = row
    body = json.loads(stored) if stored else {"role": role, "content": words}
    return Turn(id, session, position, role, name, words or Message(body).text, origin, moment(at), body)
