"""PostgreSQL: the same tables for many users, in the schema `byheart`. It needs no extension."""

import atexit
import hashlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool, PoolTimeout

from byheart.errors import InvalidInputError, StorageError
from byheart.store import schema
from byheart.store.database import AMONG, HELD, PATIENCE, Connection, Row

_POOL = 10  # connections for each process
_WAIT = 5  # seconds to wait for one
_OPTIONS: dict[str, Any] = {"autocommit": True, "cursor_factory": psycopg.RawCursor, "connect_timeout": _WAIT}

_Wire = psycopg.Connection[Row]
_pools: dict[tuple[int, str], ConnectionPool[_Wire]] = {}
_pools_lock = threading.Lock()


class Postgres:
    folder = None

    def __init__(self, url: str, owner: str) -> None:
        self.owner, self.address, self._url = owner, f"{url} {owner}", url
        self.location = _without_password(url)
        with self._explained(), _pools_lock:
            self._pool = _pools.get((os.getpid(), url)) or _pools.setdefault((os.getpid(), url), self._start())

    def _start(self) -> ConnectionPool[_Wire]:
        with self._connect() as wire:  # directly, since a pool would hide why it cannot connect
            _migrate(wire, self.location)
        pool = ConnectionPool[_Wire](
            self._url, kwargs=_OPTIONS, configure=_configure, min_size=1, max_size=_POOL, timeout=_WAIT,
            reconnect_timeout=_WAIT, open=True,
        )  # fmt: skip
        atexit.register(pool.close)
        return pool

    def _connect(self) -> _Wire:
        wire = psycopg.connect(self._url, **_OPTIONS)
        _configure(wire)
        return wire

    def transaction(self, *, write: bool) -> AbstractContextManager[Connection]:
        # A plain read begins nothing, which saves two round trips.
        return self._transaction(f"BEGIN; SELECT pg_advisory_xact_lock({_lock(self.owner)})" if write else "")

    def snapshot(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._pool.connection() as wire:  # which commits, or rolls back
            try:
                if begin:
                    wire.execute(begin.encode(), prepare=False)
                yield partial(_run, wire.cursor(binary=True))
            finally:
                if wire.broken:  # the server has probably restarted, so the other connections are dead too
                    self._pool.drain()

    @contextmanager
    def hold(self, session: str) -> Iterator[None]:
        with self._explained():
            wire = self._connect()
        with wire:
            with self._explained():
                [(free,)] = wire.execute("SELECT pg_try_advisory_lock($1)", [_lock(f"{self.owner} {session}")])
            if not free:
                raise StorageError(HELD)
            yield

    def backup(self, target: Path) -> None:
        raise InvalidInputError("Back up PostgreSQL with pg_dump, or copy one user with `byheart export`.")

    def scrub(self) -> None:
        """The server's dead rows, logs and backups are its operator's: see docs/deployment.md."""

    def damage(self) -> list[str]:
        return []

    def close(self) -> None:
        """The pool belongs to the process."""

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PoolTimeout:
            raise StorageError(f"{self.location} gave no connection in {_WAIT} seconds. Try again.") from None
        except psycopg.Error as error:
            # Only the first line, and no chain: the server's details quote rows.
            cause = str(error).strip().partition("\n")[0]
            raise StorageError(f"{self.location} failed ({cause}). Check the server, and try again.") from None


def _configure(wire: _Wire) -> None:
    settings = f"SET search_path = byheart; SET lock_timeout = '{PATIENCE}s'; SET client_encoding = UTF8"
    wire.execute(settings.encode(), prepare=False)


def _migrate(wire: _Wire, location: str) -> None:
    run = partial(_run, wire.cursor())
    with wire.transaction():
        run(f"SELECT pg_advisory_xact_lock({_lock('')})", {})  # several workers may start at once
        if not run("SELECT 1 FROM pg_namespace WHERE nspname = 'byheart'", {}):
            run("CREATE SCHEMA byheart", {})
        if not run("SELECT 1 FROM pg_tables WHERE schemaname = 'byheart' AND tablename = 'format'", {}):
            run("CREATE TABLE format AS SELECT 0 AS version", {})
        [(version,)] = run("SELECT version FROM format", {})
        if not schema.is_current(version, location):
            schema.migrate(run, version, blob="BYTEA", narrow="")
            run("UPDATE format SET version = :version", {"version": schema.FORMAT})


def _run(cursor: psycopg.Cursor[Row], sql: str, parameters: Mapping[str, Any]) -> list[Row]:
    statement, names = _translated(sql)
    cursor.execute(statement, [parameters[name] for name in names])
    return cursor.fetchall() if cursor.rownumber is not None else []


@lru_cache(maxsize=512)
def _translated(sql: str) -> tuple[bytes, list[str]]:
    sql = sql.replace(AMONG, "= ANY(CAST(:numbers AS BIGINT[]))")
    names = list(dict.fromkeys(re.findall(r":(\w+)", sql)))
    return re.sub(r":(\w+)", lambda name: f"${names.index(name[1]) + 1}", sql).encode(), names


def _lock(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"byheart {name}".encode()).digest()[:8]) >> 1


@lru_cache(maxsize=16)
def _without_password(url: str) -> str:
    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise InvalidInputError("That is not a PostgreSQL URL. Write postgresql://USER@HOST/DATABASE.") from None
    return f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
