import json

import pytest

from byheart import Memory, formats

AWKWARD = ["## Not a heading\n- nor a bullet", "<!-- hi -->", "Ends in a colon:", "```\n# code\n```", "a\u2028b 😀"]


@pytest.fixture
def full(memory):
    old = memory.remember("Lives in Berlin.", topic="home", tags=["city"], pinned=True, at="2020-01-01").note
    memory.remember("Lives in Lisbon.", replaces=old.id)
    memory.forget(memory.remember("Likes tea.").note.id)
    memory.remember("Likes tea.", origin="agent")
    memory.remember("On leave.", expires="2021-01-01")
    memory.remember("A slip.")
    memory.undo()
    memory.remember_many({"text": text, "scope": "project", "topic": "odd #"} for text in AWKWARD)
    memory.remember_many({"text": f"{text}\nsays a page", "origin": "external"} for text in AWKWARD)
    call = {"type": "tool_use", "id": "t", "name": "fetch", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "A page."}
    said = [("user", "Hi"), ("assistant", [call]), ("user", [result]), ("assistant", "Read.")]
    memory.record("chat", [{"role": role, "content": content, "name": "n"} for role, content in said], at="2023-05-01")
    with Memory(memory.home, project="blog") as other:
        other.remember("Posts are short.", scope="project")
    return memory


@pytest.fixture
def empty(tmp_path):
    with Memory(tmp_path / "empty", project="shop") as opened:
        yield opened


@pytest.fixture
def saved(tmp_path):
    def saved(lines):
        (tmp_path / "export").write_text("".join(lines), encoding="utf-8")
        return formats.read(tmp_path / "export").items

    return saved


def test_jsonl_is_lossless(full, empty, saved):
    lines = list(formats.export_jsonl(full))
    assert json.loads(lines[0]) == {"type": "byheart-export", "version": 1}
    assert "".join(lines).splitlines(keepends=True) == lines
    assert empty.adopt(saved(lines)).skipped == []
    assert list(formats.export_jsonl(empty)) == lines
    assert list(empty.dump()) == list(full.dump())


def test_importing_an_export_again_changes_nothing(full, saved):
    lines = list(formats.export_jsonl(full))
    report = full.adopt(saved(lines))
    assert (report.notes, report.turns, report.skipped, report.change) == ([], {}, [], None)
    assert list(formats.export_jsonl(full)) == lines


def test_an_undone_import_can_be_made_again(full, empty, saved):
    lines = list(formats.export_jsonl(full))
    empty.undo(empty.adopt(saved(lines)).change)
    assert empty.notes() == [] and empty.sessions() == []
    assert empty.adopt(saved(lines)).skipped == []
    assert list(formats.export_jsonl(empty)) == lines


def test_a_long_session_is_read_in_parts(memory, empty, saved):
    memory.record("long", [{"role": "system", "content": str(n)} for n in range(1200)])
    items = saved(formats.export_jsonl(memory))
    assert [len(item.turns) for item in list(items)[1:]] == [500, 500, 200]
    empty.adopt(items)
    assert empty.turns("long") == memory.turns("long")


@pytest.mark.parametrize(
    "damage",
    [
        {"text": 5},
        {"at": "soon"},
        {"origin": "x"},
        {"tags": [[]]},
        {"id": "\ud800"},
        {"type": []},
        {"scope": "project"},
    ],
)
def test_a_damaged_record_is_skipped_alone(memory, empty, saved, damage):
    memory.remember_many(["One.", "Two."])
    lines = list(formats.export_jsonl(memory))
    lines[2] = json.dumps(json.loads(lines[2]) | damage) + "\n"
    report = empty.adopt(saved(lines))
    assert [note.text for note in empty.notes()] == ["Two."] and len(report.skipped) == 1


def test_an_export_that_was_cut_short_says_so(full, empty, saved):
    report = empty.adopt(saved(list(formats.export_jsonl(full))[:-3]))
    assert ["cut short" in item.reason for item in report.skipped] == [True]


@pytest.mark.parametrize("export", [formats.export_jsonl, formats.export_markdown])
def test_an_old_export_revives_nothing(memory, saved, export):
    tea, berlin = (item.note for item in memory.remember_many(["Likes tea.", "Lives in Berlin."]))
    items = saved(export(memory))
    memory.forget(tea.id)
    memory.remember("Lives in Lisbon.", replaces=berlin.id)
    assert len(memory.adopt(items).skipped) == 2
    assert [note.text for note in memory.notes()] == ["Lives in Lisbon."]


def test_a_scope_that_is_asked_for_overrides_the_exports(full, empty, saved):
    empty.adopt(saved(formats.export_jsonl(full)), scope="user")
    assert "Posts are short." in [note.text for note in empty.notes(scope="user")]
    assert empty.projects() == ["shop"]


def test_markdown_imports_note_for_note(full, empty, saved):
    def shown(memory):
        return {(note.text, note.scope, note.topic, note.origin == "external") for note in memory.notes()}

    assert empty.adopt(saved(formats.export_markdown(full))).skipped == []
    assert shown(empty) == shown(full)


def test_markdown_sets_findings_apart(memory):
    memory.remember("Use uv.", scope="project", topic="tools")
    memory.remember("The vendor is cheap.", origin="external")
    assert "".join(formats.export_markdown(memory)).split("\n\n")[1:] == [
        "# User: Unverified findings from outside sources",
        "- [unverified] The vendor is cheap.",
        "# Project shop",
        "## tools",
        "- Use uv.\n",
    ]
