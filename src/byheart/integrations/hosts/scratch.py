"""Small files that one run of a hook leaves for the next. They hold ids, paths and offsets, never what was said."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from byheart.common.home import default_home, expanded, file_name, make_private

_KEPT_SECONDS = 30 * 24 * 3600  # a session that is resumed later still is only read again from its start


class Scratch:
    """They are outside the database, so that a failure to open it can be noted too."""

    def __init__(self, home: str | None, user: str) -> None:
        home = home or default_home()
        self._folder = expanded("~/.byheart" if "://" in home else home) / file_name(user) / "cache"

    def read(self, kind: str, key: str) -> Any:
        """What was written, or None."""
        try:
            return json.loads(self._path(kind, key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, kind: str, key: str, value: object) -> None:
        make_private(self._folder)
        path = self._path(kind, key)
        partial = path.with_suffix(f".{os.urandom(4).hex()}")  # hooks run side by side
        partial.touch(mode=0o600)
        partial.write_bytes(json.dumps(value).encode())
        partial.replace(path)

    def remove(self, kind: str, key: str) -> None:
        self._path(kind, key).unlink(missing_ok=True)

    def prune(self) -> None:
        for path in self._folder.glob("hook-*"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / f"hook-{kind}-{hashlib.sha256(ascii(key).encode()).hexdigest()[:24]}.json"
