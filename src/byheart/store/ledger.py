"""A user's transactions, and the revision counter that orders them."""

import hashlib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from byheart.common import times
from byheart.store.database import Connection, Database, Row


class Head(NamedTuple):
    """Where a user's store stands."""

    epoch: str  # changes when entries are removed or re-embedded, so that indexes start afresh
    secret: bytes  # keys the hashes that stand in for text
    revision: int
    stamp: str  # random for each revision: a restored backup reuses numbers, but never stamps
    seq: int
    model: str | None


class Ledger:
    """One transaction on one user's rows."""

    def __init__(self, run: Connection, database: Database) -> None:
        self._run, self._owner = run, database.owner
        self.has_sheets = database.folder is not None
        self.now = times.now()
        self.begin("write")
        row = self.row("SELECT epoch, secret, revision, stamp, seq, model FROM ledgers WHERE owner = :owner")
        self.stored = Head(*row) if row else None
        self.head = self.stored or Head(token(), os.urandom(16), 0, "", 0, None)
        self._hasher = hashlib.blake2b(key=self.head.secret, digest_size=8)

    def rows(self, sql: str, /, **parameters: Any) -> list[Row]:
        parameters["owner"], parameters["now"] = self._owner, self.now
        return self._run(sql, parameters)

    def row(self, sql: str, /, **parameters: Any) -> Row | None:
        rows = self.rows(sql, **parameters)
        return rows[0] if rows else None

    def value(self, sql: str, /, **parameters: Any) -> Any:
        row = self.row(sql, **parameters)
        return row[0] if row else None

    def among(self, sql: str, numbers: Iterable[int]) -> list[Row]:
        """Run a statement that has `IN (:numbers)` in it."""
        return self.rows(sql, numbers=values) if (values := list(numbers)) else []

    def begin(self, kind: str, change: int | None = None) -> None:
        """Start a change, or go on with an earlier one. It takes a revision only once it alters something."""
        self._kind, self._rev, self.change = kind, 0, change

    def revise(self) -> int:
        """The revision of the change in progress."""
        if not self._rev:
            self._rev = self.head.revision + 1
            self.change = self.change or self._rev
            self.head = self.head._replace(revision=self._rev, stamp=token())
            sql = "INSERT INTO revisions VALUES (:owner, :rev, :stamp, :kind, :now, NULL)"
            self.rows(sql, rev=self._rev, stamp=self.head.stamp, kind=self._kind)
        return self._rev

    def next_seq(self) -> int:
        self.head = self.head._replace(seq=self.head.seq + 1)
        return self.head.seq

    def knows(self, revision: int, stamp: str) -> bool:
        """Whether that revision is part of this store's own history."""
        sql = "SELECT 1 FROM revisions WHERE owner = :owner AND rev = :rev AND stamp = :stamp"
        return bool(self.row(sql, rev=revision, stamp=stamp))

    def digest(self, text: str) -> int:
        """A keyed hash, equal for texts that differ only in spacing and Unicode form."""
        hasher = self._hasher.copy()
        hasher.update(" ".join(unicodedata.normalize("NFC", text).split()).encode())
        return int.from_bytes(hasher.digest(), signed=True)

    def save_head(self) -> None:
        if self.head != self.stored:
            self.rows(
                """INSERT INTO ledgers VALUES (:owner, :epoch, :secret, :revision, :stamp, :seq, :model)
                ON CONFLICT (owner) DO UPDATE
                SET epoch = :epoch, revision = :revision, stamp = :stamp, seq = :seq, model = :model""",
                **self.head._asdict(),
            )


class Store:
    def __init__(self, database: Database) -> None:
        self.database = database

    @contextmanager
    def read(self) -> Iterator[Ledger]:
        with self.database.transaction(write=False) as run:
            yield Ledger(run, self.database)

    @contextmanager
    def snapshot(self) -> Iterator[Ledger]:
        with self.database.snapshot() as run:
            yield Ledger(run, self.database)

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Ledger]:
        """What can be made again, such as a vector, need not be `durable`."""
        with self.database.transaction(write=True, durable=durable) as run:
            ledger = Ledger(run, self.database)
            if not ledger.stored:
                ledger.begin("create")
                ledger.revise()
                ledger.begin("write")
            yield ledger
            ledger.save_head()


def token() -> str:
    return os.urandom(5).hex()
