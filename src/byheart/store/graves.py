"""Delete rows for good. A tombstone, only a keyed hash, keeps an import or a stale editor from undoing that."""

from collections.abc import Sequence

from byheart.store import entries, rows, schema, sessions
from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow
from byheart.store.sheets import relist

_KEPT = ("ledgers", "tombstones")


def bury_notes(ledger: Ledger, gone: Sequence[NoteRow]) -> None:
    for row in gone:
        relist(ledger, row, row._replace(status="forgotten"))
    rows.bury(ledger, (row.digest for row in gone))
    seqs = [row.seq for row in gone]
    ledger.among("DELETE FROM notes WHERE owner = :owner AND seq IN (:numbers)", seqs)
    ledger.among("DELETE FROM journal WHERE owner = :owner AND seq IN (:numbers)", seqs)
    entries.remove(ledger, seqs)


def bury_session(ledger: Ledger, id: str) -> None:
    found = ledger.rows("SELECT seq, id, text FROM turns WHERE owner = :owner AND session = :id", id=id)
    rows.bury(ledger, (sessions.digest(ledger, id, turn, text) for _, turn, text in found))
    seqs = [seq for seq, _, _ in found]
    ledger.rows("DELETE FROM turns WHERE owner = :owner AND session = :id", id=id)
    ledger.rows("DELETE FROM consolidations WHERE owner = :owner AND session = :id", id=id)
    ledger.rows("DELETE FROM sessions WHERE owner = :owner AND id = :id", id=id)
    ledger.among("DELETE FROM journal WHERE owner = :owner AND seq IN (:numbers)", seqs)
    entries.remove(ledger, seqs)


def bury_everything(ledger: Ledger) -> None:
    rows.bury(ledger, (row.digest for row in rows.every(ledger)))
    for session in sessions.listed(ledger, None):
        bury_session(ledger, session.id)
    for table in schema.TABLES:
        if table not in _KEPT:
            ledger.rows(f"DELETE FROM {table} WHERE owner = :owner")
    ledger.begin("erase")
    ledger.head = ledger.head._replace(model=None)
    entries.new_epoch(ledger)
