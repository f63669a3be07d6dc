"""Notice changes to a file cheaply, and replace it whole."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import xxhash

from byheart.common.home import make_private

TICK = 0.03  # two saves closer than this may share a timestamp
_COARSE_TICK = 2.1  # the same, on file systems that keep whole seconds
_MOST_REMEMBERED = 4096

Signature = tuple[int, int, int, int]
Pieces = Sequence[bytes | memoryview]

_settled: dict[Path, tuple[Signature, str]] = {}


class Snapshot(NamedTuple):
    data: bytes
    checksum: str | None  # None if there is no file
    signature: Signature | None


def checksum(pieces: Pieces) -> str:
    hasher = xxhash.xxh3_64()  # a save hashes the whole file several times, which CRC-32 is too slow for
    for piece in pieces:
        hasher.update(piece)
    return hasher.hexdigest()


def current_checksum(path: Path) -> str | None:
    """One `stat`, unless the file has changed, or did so too recently for its timestamps to tell."""
    signature = _signature(path)
    if signature is None:
        return None
    known = _settled.get(path)
    return known[1] if known and known[0] == signature else read(path).checksum


def read(path: Path) -> Snapshot:
    started, signature = time.time(), _signature(path)
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return Snapshot(b"", None, None)
    found = checksum([data])
    if signature and started - signature[-1] / 1e9 > (TICK if signature[-2] % 10**9 else _COARSE_TICK):
        if len(_settled) >= _MOST_REMEMBERED:
            _settled.clear()
        _settled[path] = (signature, found)
    return Snapshot(data, found, signature)


def replace(path: Path, pieces: Pieces, seen: Snapshot) -> bool:
    """Write atomically. Returns False, leaving the file alone, if someone has saved it since it was `seen`."""
    target = path.resolve() if path.is_symlink() else path
    make_private(target.parent)
    partial = partial_of(target)
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if _signature(path) != seen.signature:
            return False
        partial.replace(target)
        return True
    finally:
        partial.unlink(missing_ok=True)


def partial_of(path: Path) -> Path:
    """One fixed name, used under the database's lock, so that crashes cannot pile up copies."""
    return path.with_name(f".{path.name}.partial")


def _signature(path: Path) -> Signature | None:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, max(stat.st_mtime_ns, stat.st_ctime_ns)


def remove(path: Path) -> None:
    if path.is_symlink() and path.exists():  # or its target would keep the text
        path.write_bytes(b"")
    path.unlink(missing_ok=True)
