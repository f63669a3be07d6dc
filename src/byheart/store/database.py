"""The seam between the store and a database engine."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

Row = tuple[Any, ...]

AMONG = "IN (:numbers)"  # the one piece of SQL that each engine spells its own way; `numbers` is a list
PATIENCE = 120  # seconds to wait for another writer
HELD = "That session is running elsewhere. Let it finish, or start another."


class Connection(Protocol):
    def __call__(self, sql: str, parameters: Mapping[str, Any], /) -> list[Row]:
        """Run one statement, whose parameters are written `:name`, and return its rows."""


class Database(Protocol):
    """One user's rows in a migrated database. The engine's failures surface as `StorageError`."""

    owner: str  # the first part of every key
    address: str  # equal for two objects that reach the same rows
    location: str  # for people to read

    @property
    def folder(self) -> Path | None:
        """The user's own folder, where there is one. Without it there is no Markdown."""

    def transaction(self, *, write: bool, durable: bool = True) -> AbstractContextManager[Connection]:
        """To read what is committed or, with `write`, the user's lock until the commit.

        A commit that is not `durable` does not wait for the disk, so a power cut may undo it.
        """

    def snapshot(self) -> AbstractContextManager[Connection]:
        """One consistent view, on a connection of its own, for a read that takes long."""

    def hold(self, session: str) -> AbstractContextManager[None]:
        """A lock that dies with its process. Raises `StorageError` at once if it is taken."""

    def backup(self, target: Path) -> None: ...

    def scrub(self) -> None:
        """Make sure that deleted rows are gone from the engine's files too."""

    def damage(self) -> list[str]:
        """What the engine's own integrity check finds."""

    def close(self) -> None: ...
