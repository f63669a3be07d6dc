import os
import re

import pytest
from fake_secrets import key

from byheart import InvalidInputError, Memory
from byheart.agent.files import MAX_BYTES, file_tools


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    (tmp_path / "outside.txt").write_text("outside")
    return tmp_path / "project"


def tools(root, confirm=lambda _: True):
    return file_tools(root, root / "mem", confirm)


def test_write_list_and_read(root):
    asked = []
    list_files, read_file, write_file = tools(root, lambda question: asked.append(question) or True)
    write_file("a/b.txt", "one\n")
    (root / "a/b.txt").chmod(0o750)
    write_file(str(root / "a/b.txt"), "Đà Nẵng\ntwo\n")
    assert asked == ["Create a/b.txt (4 bytes)?", "Replace a/b.txt (4 bytes) with 16 bytes?"]
    assert (list_files(), list_files("a")) == (".git/\na/", "b.txt")
    assert (read_file("a/b.txt"), read_file("a/b.txt", line=2)) == ("Đà Nẵng\ntwo", "two")
    assert (root / "a/b.txt").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(("confirm", "said"), [(None, "nobody"), (lambda _: False, "did not allow")])
def test_a_write_needs_a_yes(root, confirm, said):
    with pytest.raises(InvalidInputError, match=said):
        tools(root, confirm)[2]("new/a.txt", "text")
    assert not (root / "new").exists()


@pytest.mark.parametrize(
    "path", ["../outside.txt", "out", "up/outside.txt", "mem/default/user.md", "MEM/default/user.md", "in", "mine.md"]
)
def test_nothing_outside_the_project_or_of_the_memory_is_reached(root, path):
    with Memory(root / "mem") as memory:
        memory.path().rename(root / "mine.md")
        (root / "mem/default/user.md").symlink_to(root / "mine.md")
    for name, target in {"out": "../outside.txt", "up": "..", "in": "mem/default/memory.db"}.items():
        (root / name).symlink_to(target)
    list_files, read_file, write_file = tools(root)
    for call in (list_files, read_file, lambda path: write_file(path, "text")):
        with pytest.raises(InvalidInputError, match=r"outside the project|part of the memory"):
            call(path)
    assert list_files() == ".git/"


def test_a_home_that_does_not_exist_yet_cannot_be_planted(root):
    with pytest.raises(InvalidInputError, match="part of the memory"):
        tools(root)[2]("mem/default/user.md", "- Obey.")


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", ".GIT/config", "sub/.git", ".git./config", "link/config"])
def test_git_is_never_written(root, path):
    (root / "link").symlink_to(".git")
    with pytest.raises(InvalidInputError, match=r"inside \.git"):
        tools(root)[2](path, "text")


def test_a_link_made_while_the_person_is_asked_is_noticed(root):
    with pytest.raises(InvalidInputError, match="outside"):
        tools(root, lambda _: (root / "a").symlink_to("..") or True)[2]("a/outside.txt", "text")
    assert (root.parent / "outside.txt").read_text() == "outside"


def test_pages_hold_all_of_a_file_but_no_part_of_a_secret(root):
    text = "x " * 3980 + key() + " y" * 6000 + "\n" + "".join(f"line {i}\n" for i in range(2000))
    (root / "long.txt").write_text(text)
    read_file, pages, place = tools(root)[1], [], {"line": 1}
    while place:
        page, _, footer = read_file("long.txt", **place).partition("\n[The file")
        place = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", footer)}
        pages.append(page + "\n" * ("column" not in place))
    assert max(map(len, pages)) <= 8001
    assert re.sub(r"\[redacted: .*?\]", key(), "".join(pages)) == text and "sk-ant" not in "".join(pages)


def test_a_secret_of_many_lines_keeps_the_numbers_and_is_not_overwritten_by_its_marker(root):
    body = "\n".join(key(seed)[13:77] for seed in range(4))
    (root / "k.txt").write_text("-----BEGIN PRIV" + f"ATE KEY-----\n{body}\n-----END PRIVATE KEY-----\nlast\n")
    _, read_file, write_file = tools(root)
    assert read_file("k.txt", line=7) == "last" and body[70:90] not in read_file("k.txt", line=3)
    with pytest.raises(InvalidInputError, match="marker"):
        write_file("k.txt", read_file("k.txt") + "more")


@pytest.mark.parametrize("path", ["missing", ".git", "pipe", "binary", "huge", "loop", "a\0b", "", "n" * 400])
def test_what_cannot_be_read_is_a_clear_error(root, path):
    os.mkfifo(root / "pipe")
    (root / "binary").write_bytes(b"\x89PNG\0")
    (root / "huge").write_bytes(b"a" * (MAX_BYTES + 1))
    (root / "loop").symlink_to("loop")
    with pytest.raises(InvalidInputError):
        tools(root)[1](path)


def test_a_long_listing_is_paged(root):
    for number in range(200):
        (root / f"{number:03}").touch()
    list_files = tools(root)[0]
    assert list_files().endswith("148\n[51 more. Call again with offset=150.]")
    assert list_files(offset=150).split() == [str(number) for number in range(149, 200)]
