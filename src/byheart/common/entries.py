"""What passes between the store and the search index. Times are microseconds since 1970, in UTC."""

from typing import NamedTuple

from byheart.records import Kind


class Source(NamedTuple):
    """A text to be made searchable."""

    kind: Kind
    text: str
    label: str = ""  # a note's topic and tags, or a turn's speaker


class Entry(NamedTuple):
    """A note or a turn as the index sees it: everything but its text."""

    seq: int  # unique for the user; a new entry's is higher than all before it
    kind: Kind
    terms: bytes
    vectors: bytes | None  # None until the text has been embedded
    at: int
    project: str = ""  # "" for the user scope, and for a session outside any project
    origin: str = "person"
    # Notes only
    active: bool = True  # False once replaced, forgotten or expired, and while held
    until: int | None = None  # it is or was in force from `at` to just before this, so never if the two are equal
    topic: str = ""
    tags: tuple[str, ...] = ()
    keyed: bool = False
    # Turns only
    session: str = ""
    position: int = 0  # rises within a session, with gaps where turns are not indexed
    role: str = ""
    name: str = ""


class Filter(NamedTuple):
    """Which entries a search may return. It always applies before the limit."""

    now: int
    project: str = ""  # entries of this project are visible, beside those of none
    kind: Kind | None = None
    scope: str | None = None  # "user": only entries of no project; "project": only those of `project`
    topics: frozenset[str] | None = None  # notes with one of these topics, which are given casefolded
    tags: tuple[str, ...] = ()  # notes with all of these
    since: int | None = None  # inclusive
    until: int | None = None  # inclusive
    as_of: int | None = None  # notes in force then, active or not, and turns up to it; without it, active notes
    loadable: bool = False  # leave out external and keyed entries
    seqs: tuple[int, ...] | None = None  # only these entries


class Match(NamedTuple):
    """A ranked entry."""

    seq: int
    score: float
    reasons: dict[str, float]  # each feature's share of the score
    part: int = 0  # which part of a long text matched best
