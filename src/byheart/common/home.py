"""Where things live on disk."""

import hashlib
import os
import re
from pathlib import Path

from byheart.errors import InvalidInputError

_USUAL = "~/.byheart"
_PLAIN = re.compile(r"[a-z0-9][a-z0-9._@-]{0,63}")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.(findings)?")


def default_home() -> str:
    return os.environ.get("BYHEART_HOME") or _USUAL


def is_url(home: object) -> bool:
    return isinstance(home, str) and home.startswith(("postgresql://", "postgres://"))


def local_folder(home: str | os.PathLike[str] | None) -> Path:
    """Where this machine's memory is. That is the usual folder even when the home in use is a server."""
    home = home or default_home()
    return expanded(_USUAL if is_url(home) else home)


def expanded(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise InvalidInputError(f"{path} starts with the home folder of an unknown user. Give the full path.") from None


def file_name(name: str) -> str:
    """A name that is safe on every file system, and distinct from every other even where case is ignored."""
    if _PLAIN.fullmatch(name) and not _RESERVED.fullmatch(name):
        return name
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:32].strip("-")
    return f"{slug or 'x'}~{hashlib.sha256(name.encode()).hexdigest()[:24]}"


def make_private(folder: Path) -> None:
    """Create a folder and its missing parents, for their owner alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
