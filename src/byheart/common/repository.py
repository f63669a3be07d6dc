"""Recognise a git repository again after it was moved, cloned or given a remote."""

import os
import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from byheart.common.drafts import repaired
from byheart.errors import InvalidInputError

_URL = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^@/]*@)?([^/:]{2,}):(?!//)/?)(.+)", re.IGNORECASE)
_REMOTES = r"^remote\..*\.url$"
_GIT_OVERRIDES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")  # set inside git's hooks


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        common = self._git("rev-parse", "--git-common-dir")  # shared by all the worktrees
        shared = (folder / common).resolve() if common else folder
        self.path = shared.parent if shared.name == ".git" else shared
        self.name = repaired(self.path.name.removesuffix(".git")).strip() or "project"
        remotes = dict(line.partition(" ")[::2] for line in self._git("config", "--get-regexp", _REMOTES).splitlines())
        self.remote = normalised(remotes.get("remote.origin.url") or next(iter(remotes.values()), ""))
        self.keys = {repaired(f"path:{self.path}")} | ({f"remote:{self.remote}"} if self.remote else set())

    @cached_property
    def roots(self) -> set[str]:
        """Finding the first commit walks the whole history, so it is left until nothing else will do."""
        return {f"root:{commit}" for commit in self._git("rev-list", "--max-parents=0", "HEAD").split()[-1:]}

    def known_as(self, projects: Mapping[str, set[str]]) -> str | None:
        tests = (self._has_same_remote, self._has_same_place, self._has_same_history)
        return next((name for test in tests for name, keys in projects.items() if test(keys)), None)

    def _has_same_remote(self, keys: set[str]) -> bool:
        return f"remote:{self.remote}" in keys

    def _has_same_place(self, keys: set[str]) -> bool:
        """A folder can be emptied and used for another repository, so its old first commit must still be here."""
        if not keys & self.keys:
            return False
        roots = _values(keys, "root:")
        if not roots:
            return not (self.remote and _values(keys, "remote:"))
        return bool(keys & self.roots) or any(self._git("cat-file", "-t", root) for root in roots if root.isalnum())

    def _has_same_history(self, keys: set[str]) -> bool:
        """Two repositories made from one template share a first commit, but not a remote."""
        return not (self.remote and _values(keys, "remote:")) and bool(_values(keys, "root:") and keys & self.roots)

    def _git(self, *arguments: str) -> str:
        import subprocess

        environment = {name: value for name, value in os.environ.items() if name not in _GIT_OVERRIDES}
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
            )
        except FileNotFoundError:  # without git, the path alone tells projects apart
            return ""
        return os.fsdecode(done.stdout).strip() if done.returncode == 0 else ""


def containing(folder: Path) -> Repository | None:
    folder = folder.resolve()
    if not folder.is_dir():
        raise InvalidInputError(f"{folder} is not a folder. Give a project's folder, or its name as a string.")
    for top in (folder, *folder.parents):
        if (top / ".git").exists():
            return _repository(top, (top / ".git").stat().st_ctime_ns)
    return None


@lru_cache(maxsize=64)
def _repository(top: Path, changed: int) -> Repository:
    """Commits and new remotes touch `.git`, so `changed` keeps a long-lived process from going stale."""
    return Repository(top)


def normalised(url: str) -> str | None:
    """One spelling for a remote's SSH and HTTPS addresses, without credentials. A local path is no remote."""
    match = _URL.fullmatch(url.partition("?")[0])
    return repaired(f"{match[1] or match[2]}/{match[3].rstrip('/').removesuffix('.git')}".lower()) if match else None


def _values(keys: set[str], prefix: str) -> list[str]:
    return [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
