"""How far consolidation has read each session, and each scope's notes."""

from byheart.store.ledger import Ledger

# Undoing a run also voids the marks that were built on it: those made between the run and its undoing.
_READ = """SELECT session, max(turns) FROM consolidations mark WHERE owner = :owner AND NOT EXISTS (
        SELECT 1 FROM consolidations undone JOIN revisions r ON r.owner = :owner AND r.rev = undone.change
        WHERE undone.owner = :owner AND undone.session = mark.session
            AND undone.change <= mark.change AND mark.change < r.undone_by
    ) GROUP BY session"""


def notes_of(project: str) -> str:
    """Stands in for a session's id where the mark is of a scope's notes, and counts in their seqs."""
    return f"byheart-notes-{project}"


def read(ledger: Ledger) -> dict[str, int]:
    """For each session, the position of its first unread turn."""
    return dict(ledger.rows(_READ))


def mark(ledger: Ledger, session: str, turns: int) -> None:
    ledger.revise()
    sql = "INSERT INTO consolidations VALUES (:owner, :session, :change, :turns)"
    ledger.rows(sql, session=session, change=ledger.change, turns=turns)
