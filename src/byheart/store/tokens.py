"""The service's tokens, of which only a hash is kept. They are no part of the ledger, so `undo` cannot revive one."""

from typing import Any, Literal, NamedTuple

from byheart.common import times
from byheart.store.database import Database, Row

Role = Literal["person", "agent"]


class TokenRow(NamedTuple):
    id: str
    hash: bytes
    role: Role
    name: str
    at: int
    expires: int | None


_FIELDS = ", ".join(TokenRow._fields)
_LIVE = f"SELECT {_FIELDS} FROM tokens WHERE owner = :owner AND (expires IS NULL OR expires > :now)"


def add(database: Database, row: TokenRow) -> None:
    _run(database, "DELETE FROM tokens WHERE owner = :owner AND expires <= :now", write=True)
    sql = "INSERT INTO tokens VALUES (:owner, :id, :hash, :role, :name, :at, :expires)"
    _run(database, sql, write=True, **row._asdict())


def find(database: Database, id: str) -> TokenRow | None:
    return next(map(TokenRow._make, _run(database, f"{_LIVE} AND id = :id", id=id)), None)


def listed(database: Database) -> list[TokenRow]:
    return list(map(TokenRow._make, _run(database, f"{_LIVE} ORDER BY at")))


def remove(database: Database, id: str) -> TokenRow | None:
    sql = f"DELETE FROM tokens WHERE owner = :owner AND id = :id RETURNING {_FIELDS}"
    return next(map(TokenRow._make, _run(database, sql, write=True, id=id)), None)


def _run(database: Database, sql: str, *, write: bool = False, **parameters: Any) -> list[Row]:
    with database.transaction(write=write) as run:  # with no Ledger, whose head would cost every request a query
        return run(sql, {"owner": database.owner, "now": times.now(), **parameters})
