"""PostgreSQL: the same tables for many users, in the schema `byheart`. It needs no extension."""

import atexit
import hashlib
import os
import re
import threading
import weakref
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
_OPTIONS: dict[str, Any] = {"autocommit": True, "cursor_factory": psycopg.RawCursor}
# Unless the URL says otherwise. A server that vanishes without a word is given up in half a minute, not two hours.
_DEFAULTS: dict[str, Any] = {
    "connect_timeout": _WAIT, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3,
    "tcp_user_timeout": 30_000, "fallback_application_name": "byheart",
}  # fmt: skip
# Whatever the server's own defaults. A writer must see what was committed while it waited for its lock, a commit must
# be on disk, and a client that vanishes must not keep its user's lock.
_SETTINGS = f"""SET search_path = byheart; SET client_encoding = UTF8; SET jit = off; SET lock_timeout = '{PATIENCE}s';
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"""

_Wire = psycopg.Connection[Row]
_pools: dict[tuple[int, str], ConnectionPool[_Wire]] = {}
_writers: "weakref.WeakValueDictionary[tuple[int, str], threading.Lock]" = weakref.WeakValueDictionary()
_pools_lock, _writers_lock = threading.Lock(), threading.Lock()


class Postgres:
    folder = None

    def __init__(self, url: str, owner: str) -> None:
        self.owner, self.address = owner, f"{url} {owner}"
        self._conninfo, self.location = _parsed(url)
        with self._explained():
            self._pool()

    def _pool(self) -> ConnectionPool[_Wire]:
        """This process's own. On its parent's connections, a forked child would get answers to others' questions."""
        key = os.getpid(), self._conninfo
        if key not in _pools:
            with _pools_lock:
                _pools[key] = _pools.get(key) or self._start()
        return _pools[key]

    def _start(self) -> ConnectionPool[_Wire]:
        with self._connect() as wire:  # directly, since a pool would hide why it cannot connect
            _migrate(wire, self.location)
        pool = ConnectionPool[_Wire](
            self._conninfo, kwargs=_OPTIONS, configure=_configure, min_size=1, max_size=_POOL, timeout=_WAIT,
            reconnect_timeout=_WAIT, open=True,
        )  # fmt: skip
        atexit.register(_close, pool, os.getpid())
        return pool

    def _connect(self) -> _Wire:
        wire = psycopg.connect(self._conninfo, **_OPTIONS)
        _configure(wire)
        return wire

    def transaction(self, *, write: bool, durable: bool = True) -> AbstractContextManager[Connection]:
        return self._writing(durable) if write else self._transaction("")  # beginning nothing saves two round trips

    @contextmanager
    def _writing(self, durable: bool) -> Iterator[Connection]:
        """A user's writers queue here first, or they could take every connection while they wait for one another."""
        with _writers_lock:
            turn = _writers.setdefault((os.getpid(), self.address), threading.Lock())
        if not turn.acquire(timeout=PATIENCE):
            raise StorageError(f"This user's memory stayed locked by another writer for {PATIENCE} seconds. Try again.")
        begin = "BEGIN" if durable else "BEGIN; SET LOCAL synchronous_commit = off"
        try:
            with self._transaction(f"{begin}; SELECT pg_advisory_xact_lock({_lock(self.owner)})") as run:
                yield run
        finally:
            turn.release()

    def snapshot(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._pool().connection() as wire:  # which commits, or rolls back
            try:
                if begin:
                    wire.execute(begin.encode(), prepare=False)
                yield partial(_run, wire.cursor(binary=True))
            finally:
                if wire.broken:  # the server has probably restarted, so the other connections are dead too
                    self._pool().drain()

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
    wire.execute(_SETTINGS.encode(), prepare=False)


def _close(pool: ConnectionPool[_Wire], pid: int) -> None:
    if pid == os.getpid():  # a forked child would hang up on its parent's connections
        pool.close()


def _migrate(wire: _Wire, location: str) -> None:
    if (encoding := wire.info.parameter_status("server_encoding")) != "UTF8":
        raise StorageError(f"{location} is in {encoding}, which cannot hold all text. Create a database in UTF8.")
    run = partial(_run, wire.cursor())
    with wire.transaction():
        run(f"SELECT pg_advisory_xact_lock({_lock('')})", {})  # several workers may start at once
        if not run("SELECT 1 FROM pg_namespace WHERE nspname = 'byheart'", {}):
            run("CREATE SCHEMA byheart", {})
        if not run("SELECT 1 FROM pg_tables WHERE schemaname = 'byheart' AND tablename = 'format'", {}):
            run("CREATE TABLE format AS SELECT 0 AS version", {})
        [(version,)] = run("SELECT version FROM format", {})
        if not schema.is_current(version, location):
            schema.migrate(run, version, blob="BYTEA", narrow="", bytewise='COLLATE "C"')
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
def _parsed(url: str) -> tuple[str, str]:
    """What to connect with, and what to call it without showing a password."""
    try:
        parts: dict[str, Any] | None = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        parts = None
    host, port, name = (str((parts or {}).get(part, "")) for part in ("host", "port", "dbname"))
    # A password with a bare @ or / in it spills into these, and from there into the server's errors.
    if parts is None or "@" in host + name or not re.fullmatch(r"[\d,]*", port):
        raise InvalidInputError(
            "That is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with any @ or / in the password as %40 or %2F."
        )
    return psycopg.conninfo.make_conninfo(**_DEFAULTS | parts), f"postgresql://{host}{port and f':{port}'}/{name}"
