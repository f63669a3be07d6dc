import json
import os
import subprocess

import pytest

from byheart import InvalidInputError, Memory, formats
from byheart.formats.source import MAX_BYTES
from byheart.upkeep.transfer import Fact, Skipped


@pytest.fixture
def read(tmp_path):
    def read(content, name="notes.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return formats.read(tmp_path / name)

    return read


def facts(reading):
    return [(item.topic, item.text) for item in reading.items if isinstance(item, Fact)]


def skipped(reading):
    return [item.where for item in reading.items if isinstance(item, Skipped)]


def test_topics(read):
    reading = read('\ufeff{"tea": ["Green.", 7],\r\n"city": "Zürich", "tea": ["No milk."]}')
    assert reading.format == "JSON topics"
    assert facts(reading) == [("tea", "Green."), ("tea", "No milk."), ("city", "Zürich")]
    assert skipped(reading) == ["topic 1, item 2"]


def test_facts_and_context(read):
    reading = read('{"facts": ["Likes tea.", null], "context": "Moving house.", "saved": "today"}')
    assert reading.format == "JSON facts"
    assert facts(reading) == [(None, "Likes tea."), ("context", "Moving house.")]
    assert skipped(reading) == ["facts, item 2", "key 3"]


def test_a_long_context_is_split_between_sentences(read):
    context = " ".join(f"Sentence number {n} is here." for n in range(600))
    parts = [text.strip() for _, text in facts(read(json.dumps({"facts": [], "context": context})))]
    assert len(parts) > 2 and all(part.endswith("here.") for part in parts)
    assert " ".join(parts) == context


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('{\n"a": ["x"],\n"b": ["y" "z"]\n}', 3),
        ('\n\n{"a": ["cut sho', 3),
        ("{'a': ['x']}", 1),
        ('[\n"x",\n', 2),
        ('// my notes\n{"a": ["x"]}', 1),
        ('"a": ["x"]}', 1),
        ('{"a": 1}\n{"a": 2}\n{"a"\n', 3),
        ('{"type": "byheart-export", "version": 1}\n{"type": "project"}\n{"type": "no', 3),
        pytest.param("[" * 100_000, 1, id="deep"),
    ],
)
def test_broken_json_is_refused_with_its_line(read, content, line):
    with pytest.raises(InvalidInputError, match=rf"broken JSON at line {line}\b"):
        read(content)


def test_a_json_file_with_no_json_left_in_it_is_not_markdown(read):
    with pytest.raises(InvalidInputError, match="broken JSON"):
        read("Traceback (most recent call last)", "memory.json")


@pytest.mark.parametrize("line", ["[Docs](https://example.com) are here.", "[ ] Buy tea", "[2024-05-01] Moved."])
def test_markdown_may_begin_with_a_bracket(read, line):
    assert facts(read(line)) == [(None, line)]


def test_a_control_character_from_a_pdf_does_not_make_a_file_binary(read):
    assert facts(read("- Tea.\n- In win\x02ter.")) == [(None, "Tea."), (None, "In win\x02ter.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("- a\n- Zürich".encode("latin-1"), r"not UTF-8 text \(line 2\)"),
        (b"- fine\n" * 5000 + b"\xff", "line 5001"),
        ("- tea".encode("utf-16"), "UTF-8"),
        (b"GIF89a\1\0", "binary"),
        (b"SQLite format 3\0", "restore a backup"),
        (" \n", "empty"),
        ('{"entities": [{"name": "a"}], "relations": []}', "shape"),
        ('{"name": "a", "version": "1", "files": ["dist"]}', "shape"),
        ('[{"role": "user", "content": "Hi"}]', "shape"),
        ('{"type": "entity"}\n{"type": "relation"}\n', "shape"),
        ("<!DOCTYPE html><p>Hi", "shape"),
        ('{"type": "byheart-export", "version": 2}\n', "newer"),
    ],
    ids=range(12),
)
def test_refusals(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


def test_paths_that_cannot_be_imported(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    os.mkfifo(tmp_path / "pipe")
    for name, message in (("huge", "2 GB"), ("pipe", "pipe or"), ("missing", "cannot be read"), (".", "shape")):
        with pytest.raises(InvalidInputError, match=message):
            formats.read(tmp_path / name)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "old").mkdir()
    for name, text in {"project.md": "Use uv.", "User.md": "Likes tea.", "todo.md": "Call."}.items():
        (tmp_path / "old" / name).write_text(text)
    return tmp_path / "old"


def test_a_folder_sends_each_file_to_its_scope(memory, folder):
    report = memory.adopt(formats.read(folder).items)
    assert {note.text: note.scope for note in memory.notes()} == {"Use uv.": "project", "Likes tea.": "user"}
    assert [item.where for item in report.skipped] == ["todo.md"]


def test_with_no_project_its_notes_wait_to_be_asked_for(folder):
    with Memory() as memory:
        report = memory.adopt(formats.read(folder).items)
        assert [note.text for note in memory.notes()] == ["Likes tea."]
        assert "none is open" in dict(report.skipped)["project.md, line 1"]
        memory.adopt(formats.read(folder).items, scope="user")
        assert len(memory.notes(scope="user")) == 2


def test_one_bad_file_refuses_the_folder(folder):
    (folder / "project.md").write_bytes(b"\xff")
    with pytest.raises(InvalidInputError, match=r"project\.md is not UTF-8"):
        formats.read(folder)


def test_a_repositorys_rules_stay_out_of_the_user_scope(read, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    with Memory() as memory:
        report = memory.adopt(read("- Never use npm.", "AGENTS.md").items)
        assert memory.notes() == [] and len(report.skipped) == 1


def test_a_file_of_findings_stays_unverified(read, memory):
    memory.adopt(read("- The vendor says so.", "user.findings.md").items)
    assert [note.origin for note in memory.notes()] == ["external"]


def test_json_copied_with_its_code_fence_is_json(read):
    assert facts(read('```json\n{"tea": ["Green."]}\n```\n')) == [("tea", "Green.")]
    with pytest.raises(InvalidInputError, match="broken JSON at line 2"):
        read('```json\n{"tea": ["Green."}\n```\n')


def test_the_same_words_under_two_topics_are_two_facts(read):
    assert facts(read('{"ann": ["Likes tea"], "bob": ["Likes tea"]}')) == [
        ("ann", "Likes tea"),
        ("bob", "bob: Likes tea"),
    ]
