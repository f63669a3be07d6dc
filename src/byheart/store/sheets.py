"""What the store knows of each Markdown file, or *sheet*, and of what its editors have seen.

A listing says that a sheet showed a note during a range of revisions. Drift says what merges have since added to, or
removed from, the copy that carries one revision's comment. Together they give that copy's base, without any text.
"""

from array import array
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow


class Sheet(NamedTuple):
    name: str
    # "edited": a merge has read it, and it waits for the next write. "due": it must be written now.
    state: Literal["written", "edited", "due"] = "written"
    checksum: str | None = None  # of the content last read or written; None if there was no file
    problems: str | None = None  # a line for each thing in it that could not be stored
    # While it is exactly as byheart wrote it: the revision and seq then, and where each topic's next note goes.
    written: int = 0
    seq: int = 0
    ends: str | None = None


def name_of(project: str, *, findings: bool = False) -> str:
    return f"{'findings' if findings else 'notes'}/{project}"


def meaning(name: str) -> tuple[str, bool]:
    """A sheet's project, and whether it lists that scope's findings."""
    kind, _, project = name.partition("/")
    return project, kind == "findings"


def showing(row: NoteRow | None, now: int) -> str | None:
    """The sheet that a note belongs on."""
    if row is None or row.key or row.status_at(now) != "active":
        return None
    return name_of(row.project, findings=row.origin == "external")


def load(ledger: Ledger, names: Iterable[str]) -> list[Sheet]:
    """These sheets, and any other that is due."""
    sheets = {name: Sheet(name) for name in names}
    sql = "SELECT sheet, state, checksum, problems, written, seq, ends FROM sheets WHERE owner = :owner"
    sheets |= {row[0]: Sheet._make(row) for row in ledger.rows(sql) if row[0] in sheets or row[1] == "due"}
    return list(sheets.values())


def save(ledger: Ledger, sheet: Sheet) -> None:
    ledger.rows(
        """INSERT INTO sheets VALUES (:owner, :name, :state, :checksum, :problems, :written, :seq, :ends)
        ON CONFLICT (owner, sheet) DO UPDATE
        SET state = :state, checksum = :checksum, problems = :problems, written = :written, seq = :seq, ends = :ends""",
        **sheet._asdict(),
    )


def mark_due(ledger: Ledger, name: str) -> None:
    sql = """INSERT INTO sheets (owner, sheet, state) VALUES (:owner, :name, 'due')
        ON CONFLICT (owner, sheet) DO UPDATE SET state = 'due'"""
    ledger.rows(sql, name=name)


def catch_up(ledger: Ledger) -> None:
    """With a write, sheets lose their expired notes, and regain what a stale editor left out."""
    if not ledger.has_sheets:
        return
    ledger.rows("UPDATE sheets SET state = 'due' WHERE owner = :owner AND state = 'edited'")
    expired = "owner = :owner AND until IS NULL AND expires <= :now"
    if names := ledger.rows(f"SELECT sheet FROM listings WHERE {expired}"):
        ledger.rows(f"UPDATE listings SET until = :rev WHERE {expired}", rev=ledger.revise())
        for (name,) in set(names):
            mark_due(ledger, name)


def relist(ledger: Ledger, before: NoteRow | None, after: NoteRow) -> None:
    # An expired note stays listed until the next write, so look for the old listing as if none had expired.
    old, new = showing(before and before._replace(expires=None), ledger.now), showing(after, ledger.now)
    same = before and old == new and (before.topic, before.expires) == (after.topic, after.expires)
    if same or not ledger.has_sheets:
        return
    rev = ledger.revise()
    if old:
        sql = """UPDATE listings SET until = :rev
            WHERE owner = :owner AND sheet = :sheet AND seq = :seq AND until IS NULL"""
        ledger.rows(sql, rev=rev, sheet=old, seq=after.seq)
        mark_due(ledger, old)
    if new:
        ledger.rows(
            """INSERT INTO listings VALUES (:owner, :sheet, :seq, :rev, NULL, :digest, :heading, :expires)
            ON CONFLICT (owner, sheet, seq, since) DO UPDATE
            SET until = NULL, heading = :heading, expires = :expires""",
            sheet=new, seq=after.seq, rev=rev, digest=after.digest, heading=ledger.digest(after.topic or ""),
            expires=after.expires,
        )  # fmt: skip
        mark_due(ledger, new)
        if before:  # an old note is back or has moved, so adding new notes at the end is not enough
            ledger.rows("UPDATE sheets SET ends = NULL WHERE owner = :owner AND sheet = :sheet", sheet=new)


def base(ledger: Ledger, name: str, revision: int) -> dict[int, tuple[int, int]]:
    """What the copy with that revision's comment last showed: each text's digest, with its note and heading."""
    sql = """SELECT digest, seq, heading FROM listings
        WHERE owner = :owner AND sheet = :sheet AND since <= :rev AND (until IS NULL OR until > :rev) ORDER BY seq"""
    lines = {digest: (seq, heading) for digest, seq, heading in ledger.rows(sql, sheet=name, rev=revision)}
    sql = "SELECT digest, seq, heading FROM drift WHERE owner = :owner AND sheet = :sheet AND base = :rev"
    for digest, seq, heading in ledger.rows(sql, sheet=name, rev=revision):
        if seq is None:
            lines.pop(digest, None)
        else:
            lines[digest] = (seq, heading)
    return lines


def advance(ledger: Ledger, name: str, revision: int, digest: int, line: tuple[int, int] | None) -> None:
    """Record that a line came into that revision's copy, or (None) went out of it."""
    seq, heading = line or (None, None)
    ledger.revise()  # so that the next file written gets a comment of its own, without this drift
    ledger.rows(
        """INSERT INTO drift VALUES (:owner, :sheet, :rev, :digest, :seq, :heading)
        ON CONFLICT (owner, sheet, base, digest) DO UPDATE SET seq = :seq, heading = :heading""",
        sheet=name, rev=revision, digest=digest, seq=seq, heading=heading,
    )  # fmt: skip


def since_written(ledger: Ledger, sheet: Sheet) -> tuple[list[int], list[int]]:
    """The seqs of the notes that a sheet has lost, and of the new ones that it has gained."""
    sql = "SELECT seq FROM listings WHERE owner = :owner AND sheet = :name AND "
    lost, gained = (ledger.rows(sql + which, **sheet._asdict()) for which in ("until > :written", "seq > :seq"))
    return [seq for (seq,) in lost], sorted(seq for (seq,) in gained)


def in_order(ledger: Ledger, name: str, digests: Collection[int]) -> list[int]:
    """These lines as they stood when the sheet's layout was last saved, and then those that were added since."""
    stored = ledger.value("SELECT digests FROM layouts WHERE owner = :owner AND sheet = :sheet", sheet=name)
    return list(dict.fromkeys([*filter(digests.__contains__, array("q", stored or b"")), *digests]))


def save_layout(ledger: Ledger, name: str, digests: Iterable[int]) -> None:
    sql = """INSERT INTO layouts VALUES (:owner, :sheet, :digests)
        ON CONFLICT (owner, sheet) DO UPDATE SET digests = :digests"""
    ledger.rows(sql, sheet=name, digests=array("q", digests).tobytes())
