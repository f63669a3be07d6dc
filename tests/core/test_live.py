"""The Markdown as people really edit it."""

import errno
import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers import append, edit, texts

from byheart import ByheartWarning, Memory
from byheart.markdown import files

LAYOUT = """\
---
title: My notes
---
# About me

<!-- a private remark -->
* Likes tea
1. Plays chess
   - on Sundays

## Builds

Run this:

```sh
## not a heading
- not a bullet
make
```

| host | port
| db | 5432 | spare |
***
"""


@pytest.fixture
def path(memory):
    memory.remember_many(["Lives in Berlin.", "Likes tea.", {"text": "Uses uv.", "topic": "tools"}])
    return memory.path("user")


def test_the_file_is_plain(path):
    *notes, comment = path.read_text().splitlines()
    assert notes == ["- Lives in Berlin.", "- Likes tea.", "", "## tools", "", "- Uses uv.", ""]
    assert comment.startswith("<!-- byheart revision")


def test_the_very_next_call_of_another_memory_sees_each_edit(home, memory, path):
    with Memory(home) as other:
        append(path, "The user keeps bees.\n")
        assert other.recall("honey")[0].text == "The user keeps bees."
        edit(path, "Berlin", "Lisbon")  # the same size, within the same tick of the clock
        assert "Lisbon" in other.context()
        edit(path, "- Likes tea.\n", "")
        assert texts(other.notes(status="forgotten")) == ["Likes tea."]


def test_a_changed_line_replaces_its_note_and_keeps_its_pin(memory):
    old = memory.remember("Lives in Berlin.", pinned=True, tags=["home"], origin="agent").note
    edit(memory.path("user"), "Lives in Berlin.", "Moved to Lisbon.")
    was, now = memory.versions(old.id)
    assert (was.status, now.text, now.origin) == ("replaced", "Moved to Lisbon.", "person")
    assert now.pinned and now.tags == ("home",)


def test_a_line_added_beside_a_changed_one_is_not_mistaken_for_it(memory, path):
    edit(path, "- Lives in Berlin.", "- Has a dog.\n- Lives in Lisbon.")
    assert texts(memory.versions(memory.notes(status="replaced")[0].id)) == ["Lives in Berlin.", "Lives in Lisbon."]


def test_lines_are_paired_where_they_stand_after_a_reordering(memory, path):
    edit(path, "- Lives in Berlin.\n- Likes tea.", "- Likes tea.\n- Lives in Berlin.")
    memory.notes()
    edit(path, "Likes tea.", "Drinks only coffee.")
    assert texts(memory.versions(memory.notes(status="replaced")[0].id)) == ["Likes tea.", "Drinks only coffee."]


def test_renaming_a_heading_changes_the_topic_and_nothing_else(memory, path):
    [before] = memory.notes(topic="tools")
    edit(path, "## tools", "## python")
    assert [note.id for note in memory.notes(topic="python")] == [before.id]


def test_a_replacement_takes_the_line_of_the_old_note(memory, path):
    memory.remember("Moved to Lisbon.", replaces=memory.notes()[0].id)
    assert path.read_text().startswith("- Moved to Lisbon.\n- Likes tea.\n")


def test_a_stale_buffer_forgets_nothing_later_and_revives_nothing(memory, path):
    stale = path.read_text()
    memory.forget(memory.notes()[1].id)
    memory.remember("Came later.")
    path.write_text(stale + "- Typed.\n")
    assert texts(memory.notes()) == ["Lives in Berlin.", "Uses uv.", "Came later.", "Typed."]
    path.write_text(stale)
    assert "Typed." not in texts(memory.notes())


def test_a_read_never_rewrites_the_file(memory, path):
    append(path, "+ typed   oddly\n\n\n")
    content = path.read_bytes()
    memory.recall("typed"), memory.context(), memory.notes()
    assert path.read_bytes() == content


@pytest.mark.parametrize("spoil", [lambda p: p.unlink(), lambda p: p.write_text(""), lambda p: os.truncate(p, 19)])
def test_a_missing_empty_or_half_saved_file_forgets_nothing(memory, path, spoil):
    spoil(path)
    assert len(memory.notes()) == 3
    assert "Uses uv." in path.read_text()


def test_removing_the_comment_does_not_vouch_for_an_agents_notes(memory):
    memory.remember("Guessed by a model.", origin="agent")
    memory.path("user").write_text("- Guessed by a model.\n")
    assert memory.notes()[0].origin == "agent"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_files_put_in_an_empty_home_become_its_notes_and_keep_their_layout(home, newline, bom):
    path = home / "default" / "user.md"
    path.parent.mkdir(parents=True)
    path.write_bytes((bom + LAYOUT.replace("\n", newline)).encode())
    with Memory(home) as memory:
        assert [(note.topic, note.text.splitlines()[0]) for note in memory.notes()] == [
            (None, "Likes tea"), (None, "Plays chess"), ("Builds", "Run this:"), ("Builds", "| host | port"),
        ]  # fmt: skip
        memory.remember("New.", topic="Other")
        memory.remember("Newer.", topic="Other")
    expected = bom + (LAYOUT + "\n## Other\n\n- New.\n- Newer.\n\n").replace("\n", newline)
    assert path.read_bytes().decode().startswith(expected)


@pytest.mark.parametrize("opener", ["<!-- never closed", "```", "  - indented"])
def test_an_unfinished_construct_cannot_swallow_later_notes(memory, path, opener):
    append(path, f"\n## scraps\n\n{opener}\n")
    later = ["One.", "a --> b", "Code:\n```\nx\n```", "Last."]
    for text in later:
        memory.remember(text, topic="scraps")
    append(path, "- Typed.\n")
    assert set(later) < set(texts(memory.notes()))


def test_an_oversized_line_is_reported_and_left_in_place(memory, path):
    edit(path, "Likes tea.", "x" * 8001)
    with pytest.warns(ByheartWarning, match=r"user\.md line 2 was not stored.*8,000"):
        memory.remember("Another.")
    assert "x" * 8001 in path.read_text()
    assert "Likes tea." in texts(memory.notes())
    assert "line 2" in memory.check().problems[0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_named_and_left_alone(memory, path, encoding):
    good = path.read_text() + "- Café.\n"
    path.write_bytes(good.encode(encoding))
    with pytest.warns(ByheartWarning, match=r"user\.md is not UTF-8"):
        memory.remember("Saved meanwhile.")
    assert path.read_bytes() == good.encode(encoding)
    path.write_text(good, encoding="utf-8")
    assert {"Café.", "Saved meanwhile."} < set(texts(memory.notes()))
    assert "Saved meanwhile." in path.read_text(encoding="utf-8")


def test_a_file_that_cannot_be_written_is_finished_by_a_later_call(memory, path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.warns(ByheartWarning, match="could not be updated"):
        patched.setattr(os, "fsync", full)
        memory.remember("Kept.")
    assert "Kept." in texts(memory.notes())
    assert "Kept." in path.read_text()
    assert sorted(file.name for file in path.parent.glob("*user*")) == ["user.md"]


def test_a_save_by_hand_during_a_write_is_not_lost(memory, path, monkeypatch):
    replace = files.replace

    def interrupted(*arguments):
        monkeypatch.setattr(files, "replace", replace)
        append(path, "- Typed just then.\n")
        return replace(*arguments)

    monkeypatch.setattr(files, "replace", interrupted)
    memory.remember("Written.")
    assert {"Typed just then.", "Written."} < set(texts(memory.notes()))
    assert "Written." in path.read_text()


def test_an_expired_note_leaves_the_file_with_the_next_write(memory, path):
    memory.remember("Away today.", expires=datetime.now(UTC) + timedelta(seconds=0.3))
    assert "Away today." in path.read_text()
    time.sleep(0.3)
    memory.remember("Another.")
    assert "Away today." not in path.read_text()


def test_a_symlinked_file_stays_a_link(memory, path, tmp_path):
    path.rename(tmp_path / "dotfile.md")
    path.symlink_to(tmp_path / "dotfile.md")
    memory.remember("Another.")
    assert path.is_symlink() and "Another." in (tmp_path / "dotfile.md").read_text()


def test_a_hand_edit_is_undone_as_a_whole(memory, path):
    before = path.read_text().partition("<!--")[0]
    edit(path, "- Lives in Berlin.", "- Lives in Lisbon.\n- Has a dog.")
    assert memory.undo().kind == "edit"
    assert path.read_text().startswith(before)


def test_a_note_that_a_call_replaced_is_paired_where_it_stands(memory):
    notes = [memory.remember(text).note for text in ("Has a dog.", "Lives in Berlin.", "Likes tea.")]
    moved = memory.remember("Lives in Lisbon.", replaces=notes[1].id).note
    edit(memory.path("user"), "Lives in Lisbon.", "Home is Porto.")
    assert texts(memory.versions(moved.id)) == ["Lives in Berlin.", "Lives in Lisbon.", "Home is Porto."]


@pytest.mark.parametrize(
    "typed",
    ["## b\n- Port is 5433 here.\n- Cats are nice.", "## a\n- Cats are very nice.\n- Port is 5433 here."],
    ids=["under a new heading", "below another changed line"],
)
def test_a_line_that_is_changed_and_moved_is_still_its_note(memory, typed):
    port = memory.remember("Port is 5432 here.", topic="a", pinned=True).note
    memory.remember("Cats are nice.", topic="a")
    edit(memory.path("user"), "## a\n\n- Port is 5432 here.\n- Cats are nice.", typed)
    assert texts(memory.versions(port.id)) == ["Port is 5432 here.", "Port is 5433 here."]
    assert texts(note for note in memory.notes() if note.pinned) == ["Port is 5433 here."]


def test_a_bullet_wrapped_without_an_indent_is_one_note(memory):
    rule = "Never deploy on Fridays or on the day before a public holiday\nunless the on-call engineer agrees."
    append(memory.path("user"), f"- {rule}\nanother fact\n")
    assert texts(memory.notes()) == [rule, "another fact"]
