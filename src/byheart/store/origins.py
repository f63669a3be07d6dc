"""Whose the turns of a session are, for a writer who cannot vouch for a person."""

from byheart.store.ledger import Ledger


def person_spoke(ledger: Ledger, session: str) -> bool:
    sql = "SELECT 1 FROM turns WHERE owner = :owner AND session = :session AND origin = 'person' LIMIT 1"
    return bool(ledger.row(sql, session=session))


def disown(ledger: Ledger, seqs: list[int]) -> None:
    """Make the agent's what would have been the person's, among turns added in this transaction."""
    sql = "UPDATE turns SET origin = 'agent' WHERE owner = :owner AND origin = 'person' AND seq IN (:numbers)"
    ledger.among(sql, seqs)
