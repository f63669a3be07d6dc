"""The frozen records that byheart returns. Times are in UTC."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Kind = Literal["note", "turn"]
Scope = Literal["user", "project"]
Origin = Literal["person", "agent", "external"]
Status = Literal["active", "held", "replaced", "forgotten", "expired"]
PendingKind = Literal["held", "finding", "duplicate"]

TRUST: dict[str, int] = {"external": 0, "agent": 1, "person": 2}


@dataclass(frozen=True, slots=True)
class Note:
    """One lasting fact, preference or convention."""

    id: str
    text: str
    scope: Scope
    topic: str | None
    tags: tuple[str, ...]
    origin: Origin
    status: Status
    pinned: bool
    at: datetime
    expires: datetime | None
    session: str | None
    project: str | None = None
    ended: datetime | None = None  # when it was replaced or forgotten; None if its saving was undone
    replaced_by: str | None = None
    key: str | None = None
    not_a_secret: bool = False  # a person cleared a false alarm


@dataclass(frozen=True, slots=True)
class Saved:
    """The outcome of saving a note."""

    note: Note
    duplicate: bool
    similar: tuple[Note, ...] = ()  # close notes, which the writer may want to replace
    change: int | None = None  # for `undo`; None if nothing changed


@dataclass(frozen=True, slots=True)
class Hit:
    """A note or a turn that a search found."""

    id: str
    text: str
    kind: Kind
    score: float
    at: datetime
    origin: Origin
    scope: Scope
    topic: str | None = None
    role: str | None = None
    session: str | None = None
    position: int | None = None
    name: str | None = None
    excerpt: str = ""  # the part of a long text that matched, or all of a short one
    reasons: Mapping[str, float] = field(default_factory=dict, hash=False)  # each feature's share of the score


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of a session."""

    id: str
    session: str
    position: int
    role: str
    name: str | None
    text: str
    origin: Origin
    at: datetime
    message: Mapping[str, Any] = field(hash=False)  # as it was recorded, with its content blocks

    @property
    def content(self) -> Any:
        return self.message.get("content")


@dataclass(frozen=True, slots=True)
class Session:
    """A conversation."""

    id: str
    project: str | None
    title: str
    started: datetime
    updated: datetime
    turns: int
    outside: bool  # it has read outside content
    altered: bool = False  # something in it was redacted, omitted or erased
    trusted: tuple[str, ...] = ()  # the tools whose results are not outside content


@dataclass(frozen=True, slots=True)
class Change:
    """One write, hand edit or import: what `undo` reverses."""

    id: int
    kind: str
    at: datetime
    undone: bool
    notes: int
    turns: int
    summary: str  # the text of one of its notes


@dataclass(frozen=True, slots=True)
class Pending:
    """A note that waits for a person to approve, correct or drop it."""

    kind: PendingKind
    note: Note
    reason: str
    source: Turn | None  # the turn that it most likely came from, if its session was recorded
    twin: Note | None = None  # the older note, for a duplicate


@dataclass(frozen=True, slots=True)
class Erased:
    """What an erasure removed, and what it left that says the same."""

    ids: tuple[str, ...]
    notes: tuple[Note, ...]
    turns: tuple[Turn, ...]


@dataclass(frozen=True, slots=True)
class Health:
    """What `check` found."""

    format: int
    model: str
    notes: int
    turns: int
    unembedded: int
    problems: tuple[str, ...]
