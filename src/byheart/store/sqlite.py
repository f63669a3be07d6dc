"""SQLite: one database for each user, in WAL mode."""

import hashlib
import json
import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from byheart.common.home import make_private
from byheart.errors import InvalidInputError, StorageError
from byheart.store import schema
from byheart.store.database import AMONG, HELD, PATIENCE, Connection, Row

APPLICATION_ID = int.from_bytes(b"byht")
_PAUSE = 0.002
_creating = threading.Lock()
_opened: "weakref.WeakSet[SQLite]" = weakref.WeakSet()

# Every key starts with the owner, which here is the same in all rows. Unless it is told so, the planner takes that
# column for a selective one, and scans a whole table where it should use an index.
_STATISTICS = """ANALYZE sqlite_schema; DELETE FROM sqlite_stat1;
    INSERT INTO sqlite_stat1 SELECT tbl_name, name, '100000 100000' FROM sqlite_schema WHERE name != 'sqlite_stat1';
    ANALYZE sqlite_schema"""

_RESTORE = "Nothing was changed. Move it aside, then restore a backup or let the Markdown files refill a new one."
_REMEDIES: dict[type[Exception], str] = {
    apsw.FullError: "cannot grow, because the disk is full. Free some space and try again.",
    apsw.ReadOnlyError: "is read-only. Fix its permissions, or choose another home.",
    apsw.CantOpenError: "cannot be opened. Check that its folder can be written, or choose another home.",
    apsw.CorruptError: f"is damaged. {_RESTORE}",
    apsw.NotADBError: f"is damaged, or is not a database. {_RESTORE}",
    apsw.BusyError: f"stayed locked by another process for {PATIENCE} seconds. Try again.",
    apsw.ConnectionClosedError: "has been closed, or was opened before this process forked. Open a new Memory.",
}


class SQLite:
    owner = ""  # the file is the user's own, so it can be restored under any name

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self.address = self.location = str(path)
        self._lock = threading.RLock()
        with self._explained():
            _create(path)
            self._connection = apsw.Connection(self.address)
            self._connection.set_busy_handler(_wait)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise
        _opened.add(self)

    def _prepare(self) -> None:
        self._run("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8000000", {})
        if self._is_current():
            return
        while not self._entered_wal():
            time.sleep(_PAUSE)
        with self.transaction(write=True) as run:
            if not self._is_current():
                schema.migrate(
                    run, self._connection.pragma("user_version"), blob="BLOB", narrow="WITHOUT ROWID", bytewise=""
                )
                run(_STATISTICS, {})
                run(f"PRAGMA user_version = {schema.FORMAT}; PRAGMA application_id = {APPLICATION_ID}", {})

    def _is_current(self) -> bool:
        sql = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
        [(application, version, tables)] = self._run(sql, {})
        if tables and application != APPLICATION_ID:
            raise StorageError(f"{self.path} belongs to another program. Move it aside, or choose another home.")
        return schema.is_current(version, self.address)

    def _entered_wal(self) -> bool:
        try:
            self._connection.pragma("journal_mode", "wal")
        except apsw.BusyError:  # this one step does not call the busy handler
            return False
        return True

    def _run(self, sql: str, parameters: Mapping[str, Any]) -> list[Row]:
        if "numbers" in parameters:
            sql = sql.replace(AMONG, "IN (SELECT value FROM json_each(:numbers))")
            parameters = {**parameters, "numbers": json.dumps(parameters["numbers"])}
        return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self, *, write: bool, durable: bool = True) -> Iterator[Connection]:
        with self._lock, self._explained():
            try:
                if not durable:
                    self._connection.execute("PRAGMA synchronous = NORMAL")
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._run
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")
                if not durable:
                    self._connection.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with closing(SQLite(self.path)) as own, own.transaction(write=False) as run:
            yield run

    @contextmanager
    def hold(self, session: str) -> Iterator[None]:
        """An empty database serves as the lock, since SQLite already knows how to lock a file on every system."""
        path = self.path.with_name("locks") / hashlib.sha256(session.encode()).hexdigest()[:16]
        with self._explained(path):
            _create(path)
            lock = apsw.Connection(str(path))
        with closing(lock):
            try:
                lock.execute("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE").fetchall()
            except apsw.BusyError:
                raise StorageError(HELD) from None
            yield

    def backup(self, target: Path) -> None:
        if target.exists():
            raise InvalidInputError(f"{target} already exists. Choose a new name for the backup.")
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with self._explained(target):
                partial.touch(mode=0o600)
                # Its own connection, so that other threads carry on. One step is one snapshot.
                with closing(apsw.Connection(self.address)) as source, closing(apsw.Connection(str(partial))) as copy:
                    source.set_busy_handler(_wait)
                    with copy.backup("main", source, "main") as backup:
                        backup.step()
                    # Or a restore would revive those that have been revoked since.
                    copy.execute("PRAGMA secure_delete = ON; DELETE FROM tokens").fetchall()
                partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()

    def scrub(self) -> None:
        """Rebuild the file from its live rows, then empty the log, which waits for older readers to finish."""
        with self._lock, self._explained():
            self._run("VACUUM", {})
            for _ in range(int(PATIENCE / _PAUSE / 10)):  # another checkpoint in progress fails at once
                started = time.monotonic()
                if not self._run("PRAGMA wal_checkpoint(TRUNCATE)", {})[0][0]:
                    return
                if time.monotonic() - started > PATIENCE / 2:
                    break
                time.sleep(10 * _PAUSE)
        raise StorageError(
            f"The text is deleted, but its bytes are still in {self.path}, which another process is reading. "
            "Erase again once that has finished."
        )

    def damage(self) -> list[str]:
        with self.transaction(write=False) as run:
            found = [line for (line,) in run("PRAGMA quick_check(3)", {}) if line != "ok"]
        return [f"{self.path} is damaged ({line}). {_RESTORE}" for line in found]

    def close(self) -> None:
        with self._lock, self._explained():
            self._connection.close()
            _opened.discard(self)

    def _is_idle(self) -> bool:
        if not self._lock.acquire(blocking=False):
            return False
        self._lock.release()
        return not self._connection.in_transaction

    @contextmanager
    def _explained(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (apsw.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            remedy = _REMEDIES.get(
                type(error), f"cannot be used ({cause}). Check the path, permissions and disk space."
            )
            raise StorageError(f"{path or self.path} {remedy}") from error


def _close_inherited() -> None:
    """A forked child has its parent's connections without their file locks, and SQLite would let new ones share them.

    The parent, taking itself to be alone, would then delete the log that the child writes to.
    """
    inherited = list(_opened)
    if not all(database._is_idle() for database in inherited):  # closing would undo part of the parent's transaction
        return
    for database in inherited:
        database._connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inherited)


def _create(path: Path) -> None:
    """Make the file private, a mode that SQLite then gives to its log too."""
    with _creating:  # closing a file drops every lock on it that another thread has taken meanwhile
        if not path.exists():
            make_private(path.parent)
            path.touch(mode=0o600)


def _wait(attempts: int) -> bool:
    """Poll evenly: with SQLite's own growing pauses, a writer that has waited long starves behind new ones."""
    time.sleep(_PAUSE)
    return attempts * _PAUSE < PATIENCE
