"""Keep a memory open for a moment, so that a burst of reads opens it once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from byheart.memory import Memory

SECONDS = 2.0


class _Kept(NamedTuple):
    memory: Memory
    folder: Path | None
    file: object
    timer: threading.Timer


class Lease:
    """The time runs from the opening, so a project that has changed is noticed however busy the client is."""

    def __init__(self, open_in: Callable[[Path | None], Memory]) -> None:
        self._open_in = open_in
        self._lock = threading.RLock()
        self._kept: _Kept | None = None

    @contextmanager
    def reading(self, folder: Path | None) -> Iterator[Memory]:
        with self._lock:  # or the timer could close it in the middle of a call
            kept = self._kept
            if not (kept and kept.folder == folder and kept.file == _file_of(kept.memory)):
                self.end()
                memory, timer = self._open_in(folder), threading.Timer(SECONDS, self.end)
                kept = self._kept = _Kept(memory, folder, _file_of(memory), timer)
                timer.daemon = True
                timer.start()
            yield kept.memory

    def end(self) -> None:
        with self._lock:
            kept, self._kept = self._kept, None
            if kept:
                kept.timer.cancel()
                kept.memory.close()


def _file_of(memory: Memory) -> object:
    """What changes when the database is deleted, moved or replaced."""
    if memory.core.folder:
        with suppress(OSError):
            status = Path(memory.core.store.database.address).stat()
            return status.st_dev, status.st_ino, status.st_mtime_ns
    return None
