"""Sessions and their turns."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from byheart.common import drafts
from byheart.common.entries import Source
from byheart.common.messages import Body, Message
from byheart.common.times import moment
from byheart.errors import InvalidInputError, NotFoundError
from byheart.records import Origin, Session, Turn
from byheart.store import entries
from byheart.store.database import Row
from byheart.store.ledger import Ledger, Store, token
from byheart.store.rows import buried, bury

_TITLE = 80
_UNSEARCHED = ("system", "developer", "tool")  # their turns are kept only for resuming
_SESSIONS = """SELECT id, project, title, started, updated, turns, outside, altered, trusted FROM sessions
    WHERE owner = :owner AND """
_TURNS = "SELECT seq, id, session, position, role, name, origin, at, text, message FROM turns WHERE owner = :owner AND "


class Said(NamedTuple):
    """A message that is fit to be stored."""

    message: Message
    origin: Origin


def find(ledger: Ledger, id: str) -> Session | None:
    row = ledger.row(_SESSIONS + "id = :id", id=id)
    return _session(row) if row else None


def get(ledger: Ledger, id: str) -> Session:
    if session := find(ledger, drafts.name_of(id, "A session's id")):
        return session
    raise NotFoundError("There is no session with that id. List the sessions to see their ids.")


def listed(ledger: Ledger, project: str | None) -> list[Session]:
    """The sessions of a project and of none, or (None) of every project. The latest comes first."""
    where = "TRUE" if project is None else "project IN ('', :project)"
    return list(
        map(_session, ledger.rows(f"{_SESSIONS} {where} AND turns > 0 ORDER BY updated DESC, id", project=project))
    )


def turns(ledger: Ledger, session: str, start: int = 0, count: int = 2**31) -> list[Turn]:
    where = "session = :session AND position >= :start ORDER BY position LIMIT :count"
    return list(map(_turn, ledger.rows(_TURNS + where, session=session, start=start, count=count)))


def position_at(ledger: Ledger, session: str, at: int | None) -> int:
    """Where the session stood at that moment."""
    sql = """SELECT position FROM turns WHERE owner = :owner AND session = :session AND at <= :at
        ORDER BY position DESC LIMIT 1"""
    return ledger.value(sql, session=session, at=at) or 0


def last_with_prefix(ledger: Ledger, session: str, prefix: str) -> Turn | None:
    """The latest turn whose id starts so."""
    where = "session = :session AND substr(id, 1, :size) = :prefix ORDER BY position DESC LIMIT 1"
    row = ledger.row(_TURNS + where, session=session, size=len(prefix), prefix=prefix)
    return _turn(row) if row else None


def count_turns(ledger: Ledger) -> int:
    return int(ledger.value("SELECT coalesce(sum(turns), 0) FROM sessions WHERE owner = :owner"))


def by_seq(ledger: Ledger, seqs: Iterable[int]) -> dict[int, Turn]:
    return {row[0]: _turn(row) for row in ledger.among(_TURNS + "seq IN (:numbers)", seqs)}


def projects_of(ledger: Ledger, seqs: Iterable[int]) -> dict[int, str]:
    sql = """SELECT seq, project FROM turns t JOIN sessions s ON s.owner = :owner AND s.id = t.session
        WHERE t.owner = :owner AND seq IN (:numbers)"""
    return dict(ledger.among(sql, seqs))


def every_turn(ledger: Ledger, holding: str = "") -> Iterator[tuple[int, Turn]]:
    where = "seq > :last AND (:holding = '' OR message LIKE '%' || :holding || '%') ORDER BY seq LIMIT 200"
    last = 0
    while found := ledger.rows(_TURNS + where, last=last, holding=holding):
        yield from ((row[0], _turn(row)) for row in found)
        last = found[-1][0]


def digest(ledger: Ledger, session: str, id: str, words: str) -> int:
    return ledger.digest(f"\0{session}\0{id}\0{words}")


def unseen(ledger: Ledger, session: str, messages: Iterable[Message]) -> list[Message]:
    """The messages whose ids the session neither has nor had before it was erased."""
    sql = "SELECT 1 FROM turns WHERE owner = :owner AND session = :session AND id = :id"
    fresh: dict[object, Message] = {}
    for message in messages:
        if (id := message.id) is None:
            fresh[object()] = message
        elif not (
            ledger.row(sql, session=session, id=id) or buried(ledger, digest(ledger, session, id, message.words))
        ):
            fresh.setdefault(id, message)
    return list(fresh.values())


def append(ledger: Ledger, id: str, project: str, said: Sequence[Said], at: int | None) -> list[int]:
    """Add turns to a session, which begins in `project` if it is new. Returns their seqs."""
    if not said:
        return []
    ledger.revise()
    mark(ledger, id, project)
    session = get(ledger, id)
    seqs = [ledger.next_seq() for _ in said]
    moments = [next(when for when in (message.at, at, ledger.now) if when is not None) for message, _ in said]
    for position, (seq, when, (message, origin)) in enumerate(zip(seqs, moments, said, strict=True), session.turns):
        ledger.rows(
            """INSERT INTO turns
            VALUES (:owner, :seq, :id, :session, :position, :role, :name, :origin, :at, :text, :body)""",
            seq=seq, id=message.id or token() + token(), session=id, position=position, role=message.role,
            name=message.name, origin=origin, at=when, **_content(message),
        )  # fmt: skip
        _index(ledger, seq, message)
    title = session.title or next((_title(m.words) for m, _ in said if m.role == "user" and m.words), "")
    ledger.rows(
        """UPDATE sessions SET started = CASE WHEN turns = 0 THEN :started ELSE started END, updated = :updated,
            title = :title, turns = turns + :count WHERE owner = :owner AND id = :id""",
        id=id, title=title, started=moments[0], updated=moments[-1], count=len(said),
    )  # fmt: skip
    return seqs


def rewrite(ledger: Ledger, seq: int, turn: Turn, body: Body) -> None:
    """Put a censored message in a turn's place."""
    old, new = Message(dict(turn.message)), Message(body, name=turn.name)
    sql = "UPDATE turns SET text = :text, message = :body WHERE owner = :owner AND seq = :seq"
    ledger.rows(sql, seq=seq, **_content(new))
    mark(ledger, turn.session, "", altered=True)
    if old.words != new.words:
        bury(ledger, [digest(ledger, turn.session, turn.id, old.words)])
        _index(ledger, seq, new)
        sql = "UPDATE sessions SET title = :new WHERE owner = :owner AND id = :id AND title = :old"
        ledger.rows(sql, id=turn.session, old=_title(old.words), new=_title(new.words))


def mark(ledger: Ledger, id: str, project: str, *, outside: bool = False, altered: bool = False) -> None:
    """Raise a session's flags, which nothing lowers again. The session is begun if need be."""
    ledger.rows(
        """INSERT INTO sessions VALUES (:owner, :id, :project, '', :now, :now, 0, :outside, :altered, '[]')
        ON CONFLICT (owner, id) DO UPDATE
        SET outside = sessions.outside | :outside, altered = sessions.altered | :altered""",
        id=id, project=project, outside=int(outside), altered=int(altered),
    )  # fmt: skip


def trust(store: Store, id: str, project: str, tools: tuple[str, ...]) -> None:
    """Keep the tools that a session trusts, so that recording judges their results as its memory tools do."""
    with store.read() as ledger:
        session = find(ledger, id)
    if tools != (session.trusted if session else ()):
        with store.write() as ledger:
            mark(ledger, id, project)
            set_trusted(ledger, id, tools)


def set_trusted(ledger: Ledger, id: str, tools: Sequence[str]) -> None:
    ledger.rows(
        "UPDATE sessions SET trusted = :tools WHERE owner = :owner AND id = :id", id=id, tools=json.dumps(tools)
    )


def _content(message: Message) -> dict[str, str | None]:
    simple = message.body == {"role": message.role, "content": message.words}
    return {"text": message.words, "body": None if simple else json.dumps(message.body, ensure_ascii=False)}


def _index(ledger: Ledger, seq: int, message: Message) -> None:
    if message.words.strip() and message.role not in _UNSEARCHED:
        entries.put(ledger, seq, Source("turn", message.words, message.name or ""))


def _title(words: str) -> str:
    return " ".join(words[: 4 * _TITLE].split())[:_TITLE]


def withdraw(ledger: Ledger, seqs: list[int]) -> None:
    """Take imported turns out again. They must be the last of their sessions."""
    first: dict[str, tuple[int, int]] = {}
    for id, position in ledger.among(
        "SELECT session, position FROM turns WHERE owner = :owner AND seq IN (:numbers)", seqs
    ):
        start, count = first.get(id, (position, 0))
        first[id] = (min(start, position), count + 1)
    for id, (start, count) in first.items():
        if get(ledger, id).turns != start + count:
            raise InvalidInputError(f"Session {id} has gone on since that import. Erase the session instead.")
        _cut(ledger, id, start)
        ledger.rows("DELETE FROM sessions WHERE owner = :owner AND id = :id AND turns = 0", id=id)
    entries.remove(ledger, seqs)


def truncate(ledger: Ledger, id: str, start: int) -> None:
    """Drop the turns from a position on. The session keeps its flags, even with no turn left."""
    if seqs := _cut(ledger, id, start):
        ledger.among("DELETE FROM journal WHERE owner = :owner AND seq IN (:numbers)", seqs)
        entries.remove(ledger, seqs)


def _cut(ledger: Ledger, id: str, start: int) -> list[int]:
    for sql in (
        """UPDATE sessions SET turns = :start, title = CASE WHEN :start = 0 THEN '' ELSE title END
        WHERE owner = :owner AND id = :id AND turns > :start""",
        "DELETE FROM consolidations WHERE owner = :owner AND session = :id AND turns > :start",
    ):
        ledger.rows(sql, id=id, start=start)
    sql = "DELETE FROM turns WHERE owner = :owner AND session = :id AND position >= :start RETURNING seq"
    return [seq for (seq,) in ledger.rows(sql, id=id, start=start)]


def _session(row: Row) -> Session:
    id, project, title, started, updated, count, outside, altered, trusted = row
    return Session(
        id,
        project or None,
        title,
        moment(started),
        moment(updated),
        count,
        bool(outside),
        bool(altered),
        tuple(json.loads(trusted)),
    )


def _turn(row: Row) -> Turn:
    _, id, session, position, role, name, origin, at, words, stored = row
    body = json.loads(stored) if stored else {"role": role, "content": words}
    return Turn(id, session, position, role, name, words or Message(body).text, origin, moment(at), body)
