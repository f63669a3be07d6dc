"""What an import is given, and what it reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from byheart.common.times import When
from byheart.records import Note, Scope, Session, Turn


class Fact(NamedTuple):
    """A note from another program's file."""

    text: str
    where: str  # its place in the source, for the report
    topic: str | None = None
    tags: Sequence[str] = ()
    at: When | None = None
    scope: Scope | None = None  # only where the source says so
    finding: bool = False  # the source marks it as unverified
    expires: When | None = None  # a bare date includes that day
    folder: str | None = None  # in the repository that it is about, where the source says so


class Transcript(NamedTuple):
    """A conversation from another program's file. Its messages need ids, so that importing twice adds nothing."""

    session: str
    messages: Sequence[Any]
    where: str
    at: When | None = None
    folder: str | None = None  # where it began. Without one it belongs to no project, whichever is open
    outside: bool = False  # outside content was read before these messages, though no message shows it


class Project(NamedTuple):
    name: str
    keys: Sequence[str]


class Conversation(NamedTuple):
    session: Session
    turns: Sequence[Turn]


class Skipped(NamedTuple):
    where: str
    reason: str


Record = Project | Note | Conversation  # byheart's own, which keep their ids, origins and statuses
Item = Fact | Transcript | Skipped | Record


@dataclass
class Report:
    """What an import took, or would take."""

    notes: list[Note] = field(default_factory=list)
    turns: Counter[str] = field(default_factory=Counter)  # by session
    projects: dict[str, str | None] = field(default_factory=dict)  # of those sessions
    known: int = 0  # notes and turns that were there already
    skipped: list[Skipped] = field(default_factory=list)
    change: int | None = None


def count_in(item: Item) -> int:
    """How many notes or turns it holds."""
    return len(item[1]) if isinstance(item, Transcript | Conversation) else int(isinstance(item, Fact | Note))
