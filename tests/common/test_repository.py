"""Project detection, on real git repositories."""

import shutil
import subprocess

import pytest
from helpers import texts

from byheart import Memory

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", f"Start {folder} {remote}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def project(folder):
    with Memory(project=folder) as memory:
        return memory.project


def test_notes_follow_a_moved_checkout(tmp_path):
    with Memory(project=repository(tmp_path / "api")) as memory:
        memory.remember("Use uv.", scope="project")
    moved = (tmp_path / "api").rename(tmp_path / "renamed")
    (moved / "src").mkdir()
    with Memory(project=moved / "src") as memory:
        assert (texts(memory.notes()), memory.projects(), memory.path("project").name) == (
            ["Use uv."],
            ["api"],
            "api.md",
        )


def test_a_clone_a_worktree_an_amended_history_and_a_later_remote_are_the_same_project(tmp_path):
    first = repository(tmp_path / "api")
    git(first, "clone", ".", tmp_path / "clone")
    git(first, "worktree", "add", tmp_path / "tree")
    assert {project(tmp_path / name) for name in ("tree", "api", "clone")} == {"api"}
    git(first, "commit", "--amend", "--allow-empty", "-m", "Reworded")
    assert project(first) == "api"
    git(first, "remote", "add", "origin", "git@example.com:Team/api.git")
    assert project(first) == "api"
    assert project(repository(tmp_path / "shallow", "https://me:hunter2@example.com/team/api/")) == "api"
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / "home").rglob("*.*"))


def test_unrelated_repositories_stay_apart(tmp_path):
    assert project(repository(tmp_path / "a" / "api")) == "api"
    assert project(repository(tmp_path / "b" / "api")) == "api-2"
    shutil.rmtree(tmp_path / "a")
    assert project(repository(tmp_path / "a" / "api", "git@example.com:other/api")) == "api-3"


def test_two_repositories_from_one_template_stay_apart(tmp_path):
    template = repository(tmp_path / "template", "https://example.com/template")
    shutil.copytree(template, tmp_path / "shop")
    git(tmp_path / "shop", "remote", "set-url", "origin", "https://example.com/shop")
    assert (project(template), project(tmp_path / "shop")) == ("template", "shop")


def test_there_is_no_project_outside_a_repository(tmp_path):
    assert project(tmp_path) is None


def test_odd_project_names_get_files_of_their_own(home):
    names, paths = ["../x", "Api", "api", "api.findings", "CON", "项" * 200], set()
    for name in names:
        with Memory(home, project=name) as memory:
            memory.remember(f"Rule of {name}", scope="project")
            assert texts(memory.notes()) == [f"Rule of {name}"]
            assert memory.path("project").resolve().parent == home / "default" / "projects"
            paths.add(memory.path("project").name.lower())
    assert len(paths) == len(names)


@pytest.mark.parametrize(
    "spelling", ["ssh://git@example.com:22/t/api.git", "example.com:t/api", "git://example.com/t/api"]
)
def test_spellings_of_a_remote(tmp_path, spelling):
    assert project(repository(tmp_path / "api", "https://example.com/t/api")) == "api"
    assert project(repository(tmp_path / "other", spelling)) == "api"
