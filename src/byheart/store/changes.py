"""The journal of changes, and undo."""

import json

from byheart.common.times import moment
from byheart.errors import InvalidInputError, NotFoundError
from byheart.records import Change
from byheart.store import rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.notes import STATE, Notebook, state_of
from byheart.store.rows import NoteRow

# A journal row without `after` stands for an imported turn.
_CHANGES = """SELECT rev, kind, at, undone_by FROM revisions r WHERE owner = :owner AND {}
    AND EXISTS (SELECT 1 FROM journal WHERE owner = :owner AND change = r.rev) ORDER BY rev DESC LIMIT :limit"""


def recent(ledger: Ledger, limit: int, before: int | None = None) -> list[Change]:
    """The latest changes, or the latest before this one."""
    return _select(ledger, limit, "rev < :rev", before or ledger.head.revision + 1)


def find(ledger: Ledger, id: int) -> Change | None:
    return next(iter(_select(ledger, 1, "rev = :rev", id)), None)


def latest_to(ledger: Ledger, seq: int, since: int) -> int | None:
    """The latest change to a note after that revision."""
    sql = "SELECT max(change) FROM journal WHERE owner = :owner AND change > :since AND seq = :seq"
    found: int | None = ledger.value(sql, since=since, seq=seq)
    return found


def _select(ledger: Ledger, limit: int, where: str, rev: int) -> list[Change]:
    changes = []
    for change, kind, at, undone_by in ledger.rows(_CHANGES.format(where), limit=limit, rev=rev):
        sql = "SELECT count(*), count(after), max(seq) FROM journal WHERE owner = :owner AND change = :change"
        [(total, notes, last)] = ledger.rows(sql, change=change)
        summary = "".join(row.text for row in rows.by_seq(ledger, [last]).values())
        changes.append(Change(change, kind, moment(at), undone_by is not None, notes, total - notes, summary))
    return changes


def journal_turns(ledger: Ledger, seqs: list[int]) -> None:
    for seq in seqs:
        ledger.rows("INSERT INTO journal VALUES (:owner, :change, :seq, NULL, NULL)", change=ledger.change, seq=seq)


def undo(book: Notebook, id: int | None) -> Change:
    """Reverse a change. By default that is the last one still standing, so that repeated calls walk backwards."""
    ledger = book.ledger
    found = _select(ledger, 1, "undone_by IS NULL AND kind != 'undo'" if id is None else "rev = :rev", id or 0)
    if not found:
        raise NotFoundError("There is nothing to undo." if id is None else f"There is no change {id} to undo.")
    [change] = found
    if change.undone:
        raise InvalidInputError(f"Change {change.id} has been undone already.")
    sql = "SELECT seq, before, after FROM journal WHERE owner = :owner AND change = :change"
    steps = ledger.rows(sql, change=change.id)
    notes = rows.by_seq(ledger, (seq for seq, _, after in steps if after))
    restored = [_restore(book, notes[seq], before, after, change.id) for seq, before, after in steps if after]
    for row in restored:
        book.refuse_twin(row)
    if change.turns:
        sessions.withdraw(ledger, [seq for seq, _, after in steps if not after])
        ledger.rows("DELETE FROM journal WHERE owner = :owner AND change = :change AND after IS NULL", change=change.id)
    sql = """UPDATE revisions SET undone_by = CASE WHEN rev = :change THEN CAST(:by AS BIGINT) END
        WHERE owner = :owner AND (rev = :change OR undone_by = :change)"""
    ledger.rows(sql, change=change.id, by=ledger.revise())
    return change


def _restore(book: Notebook, row: NoteRow, before: str | None, after: str, change: int) -> NoteRow:
    if state_of(row) != after:
        sql = """SELECT max(change) FROM journal JOIN revisions r ON r.owner = :owner AND rev = change
            WHERE journal.owner = :owner AND seq = :seq AND undone_by IS NULL"""
        later = book.ledger.value(sql, seq=row.seq)
        raise InvalidInputError(f"Note {row.id} has changed since change {change}. Undo change {later} first.")
    if before is None:  # with no end, it was never in force, and an import may bring it again
        return book.write(row, row._replace(status="forgotten", ended=None, successor=None))
    return book.write(row, NoteRow._make((*row[:STATE], *json.loads(before))))
