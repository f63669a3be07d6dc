"""Find keyed notes by their key, or by how it starts."""

from typing import NamedTuple

from byheart.records import Origin, Status
from byheart.store import rows
from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow

# `|| ''` keeps the planner off the index by status, which would walk all the notes of the scope.
_WHERE = "status || '' = :status AND project = :project"


class Listed(NamedTuple):
    """A keyed note without its text."""

    place: int  # the seq of its first version
    seq: int
    key: str
    origin: Origin
    session: str | None
    tags: str


def at(ledger: Ledger, project: str, key: str, status: Status = "active") -> list[NoteRow]:
    """The notes that were stored under a key with this status, expired or not."""
    return rows.select(ledger, f"key = :key AND {_WHERE}", key=key, status=status, project=project)


def under(ledger: Ledger, project: str, prefix: str) -> list[Listed]:
    """The current notes whose keys start so, in the order of their first saving. The prefix ends in a separator."""
    sql = f"""SELECT {", ".join(Listed._fields)} FROM notes WHERE owner = :owner
        AND key >= :prefix AND key < :end AND {_WHERE} AND (expires IS NULL OR expires > :now)"""
    end = prefix[:-1] + chr(ord(prefix[-1]) + 1)
    return sorted(map(Listed._make, ledger.rows(sql, prefix=prefix, end=end, status="active", project=project)))
