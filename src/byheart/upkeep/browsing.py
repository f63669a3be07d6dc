"""Look through a store of any size, a page at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from byheart.common import drafts
from byheart.core import Core
from byheart.records import Change, Note, Scope, Session, Status, Turn
from byheart.store import changes, rows, sessions
from byheart.store.ledger import Ledger

_T = TypeVar("_T")


class Window(NamedTuple):
    """Which page to show. The first is number 1."""

    number: int
    size: int

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    def within(self, total: int) -> "Window":
        """A page past the end becomes the last one, since a list may have shrunk."""
        return self._replace(number=max(1, min(self.number, -(-total // self.size))))

    def of(self, items: Sequence[_T]) -> "Page[_T]":
        window = self.within(len(items))
        return Page(items[window.start : window.start + window.size], len(items), window)


class Page(NamedTuple, Generic[_T]):
    items: Sequence[_T]
    total: int
    window: Window


class Project(NamedTuple):
    name: str  # "" for the user scope
    notes: int
    waiting: int


class Topic(NamedTuple):
    name: str  # "" for the notes without one
    notes: int
    spellings: tuple[str, ...]


def projects(core: Core) -> list[Project]:
    """The user scope and then every project, with how many notes each has and how many wait for a person."""
    core.live.sync()
    sql = "SELECT project, count(*) FROM notes WHERE owner = :owner AND {} GROUP BY project"
    with core.store.read() as ledger:
        names = sorted(
            (name for (name,) in ledger.rows("SELECT name FROM projects WHERE owner = :owner")), key=str.lower
        )
        active: dict[str, int] = dict(ledger.rows(sql.format(f"{rows.ACTIVE} AND key IS NULL")))
        waiting: dict[str, int] = dict(ledger.rows(sql.format(rows.AWAITING)))
    return [Project(name, active.get(name, 0), waiting.get(name, 0)) for name in ["", *names]]


def topics(core: Core, scope: Scope | None = None, status: Status = "active") -> list[Topic]:
    """The topics, the largest first and "no topic" last. Those that differ only in case are one, as for recall."""
    where, parameters = _listed(core, scope, status)
    with core.store.read() as ledger:
        counts = ledger.rows(f"SELECT topic, count(*) {where} GROUP BY topic", **parameters)
    sizes: Counter[str] = Counter()
    spellings: dict[str, list[str]] = {}
    for topic, count in sorted(counts, key=lambda row: (-row[1], row[0] or "")):
        sizes[key := drafts.folded(topic or "")] += count
        spellings.setdefault(key, []).append(topic or "")
    ranked = sorted(sizes.most_common(), key=lambda item: not item[0])
    return [Topic(spellings[key][0], count, tuple(spellings[key])) for key, count in ranked]


def notes(
    core: Core, window: Window, scope: Scope | None = None, status: Status = "active", topic: Topic | None = None
) -> Page[Note]:
    """Pinned notes, then the newest."""
    core.live.sync()
    where, parameters = _listed(core, scope, status)
    if topic:
        spellings = {f"topic{number}": spelling for number, spelling in enumerate(topic.spellings)}
        where += f" AND coalesce(topic, '') IN (:{', :'.join(spellings)})"
        parameters |= spellings
    with core.store.read() as ledger:
        total = ledger.value(f"SELECT count(*) {where}", **parameters)
        window = window.within(total)
        sql = f"SELECT seq {where} ORDER BY pinned DESC, at DESC, seq DESC LIMIT :size OFFSET :start"
        seqs = [seq for (seq,) in ledger.rows(sql, size=window.size, start=window.start, **parameters)]
        found = rows.by_seq(ledger, seqs)
    return Page([found[seq].record(ledger.now) for seq in seqs if seq in found], total, window)


def _listed(core: Core, scope: Scope | None, status: Status) -> tuple[str, dict[str, str]]:
    in_scope, parameters = rows.in_scopes(core.projects(scope))
    has_status = rows.STATUS.get(drafts.choice(status, Status, "status"), "status = :status")
    return f"FROM notes WHERE owner = :owner AND {has_status} AND {in_scope}", parameters | {"status": status}


def session_list(core: Core, window: Window) -> Page[Session]:
    """The sessions of the open project and of none, the latest first."""
    where = "FROM sessions WHERE owner = :owner AND project IN ('', :project) AND turns > 0"
    with core.store.read() as ledger:
        total = ledger.value(f"SELECT count(*) {where}", project=core.project)
        window = window.within(total)
        sql = f"SELECT id {where} ORDER BY updated DESC, id LIMIT :size OFFSET :start"
        ids = ledger.rows(sql, project=core.project, size=window.size, start=window.start)
        return Page([session for (id,) in ids if (session := sessions.find(ledger, id))], total, window)


def transcript(core: Core, id: str, window: Window) -> tuple[Session, Page[Turn]]:
    with core.store.read() as ledger:
        session = sessions.get(ledger, drafts.name_of(id, "A session's id"))
        window = window.within(session.turns)
        return session, Page(turns_from(ledger, id, window.start, window.size), session.turns, window)


def turns_from(ledger: Ledger, session: str, start: int, count: int) -> list[Turn]:
    sql = """SELECT seq FROM turns WHERE owner = :owner AND session = :session AND position >= :start
        ORDER BY position LIMIT :count"""
    seqs = (seq for (seq,) in ledger.rows(sql, session=session, start=start, count=count))
    return sorted(sessions.by_seq(ledger, seqs).values(), key=lambda turn: turn.position)


def changes_before(core: Core, change: int | None, limit: int) -> list[Change]:
    """The latest changes, or the latest before this one."""
    head = core.live.sync()
    with core.store.read() as ledger:
        return changes.recent(ledger, limit, "rev < :rev", change or head.revision + 1)


def change(core: Core, id: int) -> Change | None:
    with core.store.read() as ledger:
        return next(iter(changes.recent(ledger, 1, "rev = :rev", id)), None)


def change_to(core: Core, note: str, since: int) -> int | None:
    """The latest change to a note after that revision. The latest of all may be another writer's."""
    sql = "SELECT max(change) FROM journal WHERE owner = :owner AND change > :since AND seq = :seq"
    with core.store.read() as ledger:
        found: int | None = ledger.value(sql, since=since, seq=rows.get(ledger, note).seq)
    return found
