"""Which project a folder that another program recorded stands for. The folder may be gone, or another machine's."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

from byheart.common import repository
from byheart.common.repository import Repository
from byheart.store import projects
from byheart.store.ledger import Ledger


def repository_at(folder: str) -> Repository | None:
    """A deleted subfolder or worktree still leads to the repository that it was in."""
    path = Path(folder)
    with suppress(OSError, ValueError):
        for place in (path, *path.parents) if path.is_absolute() else ():
            if place.is_dir():
                return repository.containing(place)
    return None


def project_at(ledger: Ledger, folder: str) -> str:
    """The project's name, or "" for none. A repository that is new to the store becomes a project."""
    known = projects.load(ledger)
    if found := repository_at(folder):
        name = found.known_as(known) or projects.free_name(known, found.name)
        projects.save(ledger, name, found.keys | found.roots)
        return name
    name = PureWindowsPath(folder).name  # which takes either slash
    moved = (other for other, keys in known.items() if f"path:{folder}" in keys)
    return next(moved, name if name in known else "")
