"""Notes as they are stored, and the queries that read them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from byheart.common.entries import Filter, Source
from byheart.common.times import moment
from byheart.errors import NotFoundError
from byheart.records import Note, Origin, Status
from byheart.store.ledger import Ledger


class NoteRow(NamedTuple):
    seq: int
    id: str
    text: str
    digest: int
    key: str | None
    session: str | None
    at: int
    place: int  # shared with the note that it replaced, whose line in the Markdown it takes
    not_a_secret: int
    # What follows can change, and is what the journal keeps.
    project: str
    topic: str | None
    tags: str  # a JSON list
    origin: Origin
    status: Status  # never "expired": that follows from the clock
    pinned: int
    expires: int | None
    ended: int | None
    successor: str | None
    reviewed: int = 0  # a person has approved it, so it is no longer offered as a duplicate

    def status_at(self, now: int) -> Status:
        return (
            "expired" if self.status == "active" and self.expires is not None and self.expires <= now else self.status
        )

    def source(self) -> Source:
        return note_source(self.text, self.topic, tags_of(self.tags))

    def record(self, now: int) -> Note:
        return Note(
            self.id, self.text, "project" if self.project else "user", self.topic, tags_of(self.tags), self.origin,
            self.status_at(now), bool(self.pinned), moment(self.at), moment(self.expires), self.session,
            self.project or None, moment(self.ended), self.successor, self.key, bool(self.not_a_secret),
        )  # fmt: skip


_SELECT = f"SELECT {', '.join(NoteRow._fields)} FROM notes WHERE owner = :owner AND "
ACTIVE = "status = 'active' AND (expires IS NULL OR expires > :now)"
AWAITING = f"status IN ('held', 'active') AND (status = 'held' OR (origin = 'external' AND {ACTIVE}))"


def has_status(status: Status) -> str:
    """A condition, which may need the parameter `status`."""
    return {"active": ACTIVE, "expired": "status = 'active' AND expires <= :now"}.get(status, "status = :status")


def tags_of(stored: str) -> tuple[str, ...]:
    return () if stored == "[]" else tuple(json.loads(stored))


def tags_json(tags: Iterable[str]) -> str:
    return json.dumps(list(dict.fromkeys(tags)), ensure_ascii=False)


def note_source(text: str, topic: str | None, tags: Iterable[str]) -> Source:
    return Source("note", text, " ".join(filter(None, (topic, *tags))))


def select(ledger: Ledger, where: str, /, **parameters: Any) -> list[NoteRow]:
    return list(map(NoteRow._make, ledger.rows(_SELECT + where, **parameters)))


def by_seq(ledger: Ledger, seqs: Iterable[int]) -> dict[int, NoteRow]:
    return {row[0]: NoteRow._make(row) for row in ledger.among(_SELECT + "seq IN (:numbers)", seqs)}


def in_order(ledger: Ledger, seqs: Sequence[int]) -> list[NoteRow]:
    """These notes in this order, but for any that was erased a moment ago."""
    found = by_seq(ledger, seqs)
    return [found[seq] for seq in seqs if seq in found]


def by_digest(ledger: Ledger, digest: int) -> list[NoteRow]:
    return select(ledger, "digest = :digest AND key IS NULL", digest=digest)


def find(ledger: Ledger, id: str) -> NoteRow | None:
    rows = select(ledger, "id = :id", id=id) if isinstance(id, str) and id.isascii() and id.isalnum() else None
    return rows[0] if rows else None


def get(ledger: Ledger, id: str) -> NoteRow:
    if row := find(ledger, id):
        return row
    shown = f" {id}" if isinstance(id, str) and id.isalnum() and len(id) <= 12 else ""  # it might be anything
    raise NotFoundError(f"There is no note with the id{shown or ' given'}. List or recall notes to see their ids.")


def listed(ledger: Ledger, projects: Sequence[str], status: Status | None) -> Iterator[NoteRow]:
    """The notes of these scopes that have this status, oldest first. Their rows are read only as they are needed."""
    where, scopes = in_scopes(projects)
    where += f" AND {has_status(status)}" if status else ""
    found = ledger.rows(
        f"SELECT seq FROM notes WHERE owner = :owner AND {where} ORDER BY at, seq", status=status, **scopes
    )
    for start in range(0, len(found), 500):
        yield from in_order(ledger, [seq for (seq,) in found[start : start + 500]])


def every(ledger: Ledger) -> Iterator[NoteRow]:
    last = 0
    while found := select(ledger, "seq > :last ORDER BY seq LIMIT 1000", last=last):
        yield from found
        last = found[-1].seq


def in_scopes(projects: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The notes of one or two scopes that people see, which keyed notes are not."""
    return "project IN (:first, :last) AND key IS NULL", {"first": projects[0], "last": projects[-1]}


def page(ledger: Ledger, projects: Sequence[str], filter: Filter, offset: int, limit: int) -> tuple[list[NoteRow], int]:
    """One page of active notes, pinned ones and then the newest, and how many there are in all."""
    where, scopes = in_scopes(projects)
    sql = f"""SELECT seq, topic FROM notes WHERE owner = :owner AND {ACTIVE} AND {where} AND origin != :hidden
        AND at BETWEEN :since AND :until ORDER BY pinned DESC, at DESC, seq DESC"""
    since, until = -(2**62) if filter.since is None else filter.since, 2**62 if filter.until is None else filter.until
    found = ledger.rows(sql, hidden="external" * filter.loadable, since=since, until=until, **scopes)
    seqs = [seq for seq, topic in found if filter.topics is None or (topic or "").casefold() in filter.topics]
    return in_order(ledger, seqs[offset : offset + limit]), len(seqs)


def topics(ledger: Ledger, projects: Sequence[str], *, findings: bool) -> list[str]:
    """The topics of the active notes, the largest first."""
    where, scopes = in_scopes(projects)
    sql = f"""SELECT topic FROM notes WHERE owner = :owner AND {ACTIVE} AND {where} AND origin != :hidden
        AND topic IS NOT NULL GROUP BY topic ORDER BY count(*) DESC, min(seq)"""
    return [topic for (topic,) in ledger.rows(sql, hidden="" if findings else "external", **scopes)]


def awaiting(ledger: Ledger, projects: Sequence[str]) -> list[int]:
    """The seqs of the held notes and findings, keyed or not, oldest first."""
    sql = f"SELECT seq FROM notes WHERE owner = :owner AND {AWAITING} AND project IN (:first, :last)"
    return sorted(seq for (seq,) in ledger.rows(sql, **in_scopes(projects)[1]))


def unreviewed(ledger: Ledger, projects: Sequence[str], limit: int) -> list[NoteRow]:
    where, scopes = in_scopes(projects)
    where = f"{ACTIVE} AND {where} AND origin != 'external' AND reviewed = 0 ORDER BY seq DESC LIMIT :limit"
    return select(ledger, where, limit=limit, **scopes)


def loadable(ledger: Ledger, project: str, limit: int) -> list[NoteRow]:
    """The first notes of a scope that a session may be told: pinned ones, then the newest."""
    where = f"""{ACTIVE} AND project = :project AND origin != 'external' AND key IS NULL
        ORDER BY pinned DESC, at DESC, seq DESC LIMIT :limit"""
    return select(ledger, where, project=project, limit=limit)


def count(ledger: Ledger, project: str) -> tuple[int, int]:
    """How many of a scope's active notes can be loaded, and how many are findings."""
    sql = f"""SELECT count(*), count(*) FILTER (WHERE origin = 'external') FROM notes
        WHERE owner = :owner AND {ACTIVE} AND project = :project AND key IS NULL"""
    [(total, findings)] = ledger.rows(sql, project=project)
    return total - findings, findings


def count_active(ledger: Ledger) -> int:
    return int(ledger.value(f"SELECT count(*) FROM notes WHERE owner = :owner AND {ACTIVE}"))


def latest(ledger: Ledger, row: NoteRow) -> NoteRow:
    seen = {row.id}  # an imported file could hold a loop
    while row.successor and row.successor not in seen and (successor := find(ledger, row.successor)):
        seen.add(successor.id)
        row = successor
    return row


def versions(ledger: Ledger, row: NoteRow) -> list[NoteRow]:
    """A note with all that it replaced and all that replaced it, oldest first."""
    waiting, found = [latest(ledger, row)], {}
    while waiting:
        row = waiting.pop()
        found[row.seq] = row
        waiting += [old for old in select(ledger, "successor = :id", id=row.id) if old.seq not in found]
    return [found[seq] for seq in sorted(found)]


def bury(ledger: Ledger, digests: Iterable[int]) -> None:
    for digest in digests:
        ledger.rows("INSERT INTO tombstones VALUES (:owner, :digest) ON CONFLICT DO NOTHING", digest=digest)


def buried(ledger: Ledger, digest: int) -> bool:
    """Whether this text or session was erased."""
    return bool(ledger.row("SELECT 1 FROM tombstones WHERE owner = :owner AND digest = :digest", digest=digest))
