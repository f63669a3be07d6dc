"""Look through a store of any size, a page at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from byheart.common import drafts
from byheart.core import Core
from byheart.records import Change, Note, Scope, Session, Status, Turn
from byheart.store import browse, changes, rows, sessions
from byheart.store import projects as stored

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
    with core.store.read() as ledger:
        names = sorted(stored.load(ledger), key=str.lower)
        active, waiting = browse.count_by_project(ledger)
    return [Project(name, active.get(name, 0), waiting.get(name, 0)) for name in ["", *names]]


def topics(core: Core, scope: Scope | None = None, status: Status = "active") -> list[Topic]:
    """The topics, the largest first and "no topic" last. Those that differ only in case are one, as for recall."""
    with core.store.read() as ledger:
        counts = browse.count_by_topic(ledger, _selection(core, scope, status))
    sizes: Counter[str] = Counter()
    spellings: dict[str, list[str]] = {}
    for topic, count in sorted(counts.items(), key=lambda row: (-row[1], row[0])):
        sizes[key := drafts.folded(topic)] += count
        spellings.setdefault(key, []).append(topic)
    ranked = sorted(sizes.most_common(), key=lambda item: not item[0])
    return [Topic(spellings[key][0], count, tuple(spellings[key])) for key, count in ranked]


def notes(
    core: Core, window: Window, scope: Scope | None = None, status: Status = "active", topic: Topic | None = None
) -> Page[Note]:
    """Pinned notes, then the newest."""
    core.live.sync()
    selection = _selection(core, scope, status)._replace(topics=topic.spellings if topic else ())
    with core.store.read() as ledger:
        window = window.within(total := browse.count_notes(ledger, selection))
        found = browse.notes(ledger, selection, window.start, window.size)
    return Page([row.record(ledger.now) for row in found], total, window)


def _selection(core: Core, scope: Scope | None, status: Status) -> browse.Selection:
    return browse.Selection(core.projects(scope), drafts.choice(status, Status, "status"))


def session_list(core: Core, window: Window) -> Page[Session]:
    """The sessions of the open project and of none, the latest first."""
    with core.store.read() as ledger:
        window = window.within(total := browse.count_sessions(ledger, core.project))
        ids = browse.session_ids(ledger, core.project, window.start, window.size)
        return Page([session for id in ids if (session := sessions.find(ledger, id))], total, window)


def transcript(core: Core, id: str, window: Window) -> tuple[Session, Page[Turn]]:
    with core.store.read() as ledger:
        session = sessions.get(ledger, id)
        window = window.within(session.turns)
        return session, Page(sessions.turns(ledger, id, window.start, window.size), session.turns, window)


def changes_before(core: Core, change: int | None, limit: int) -> list[Change]:
    """The latest changes, or the latest before this one."""
    core.live.sync()
    with core.store.read() as ledger:
        return changes.recent(ledger, limit, change)


def change(core: Core, id: int) -> Change | None:
    with core.store.read() as ledger:
        return changes.find(ledger, id)


def change_to(core: Core, note: str, since: int) -> int | None:
    """The latest change to a note after that revision. The latest of all may be another writer's."""
    with core.store.read() as ledger:
        return changes.latest_to(ledger, rows.get(ledger, note).seq, since)
