"""Notes: saving, replacing, time and undo."""

import unicodedata
from datetime import UTC, date, datetime

import pytest
from helpers import markdown, run_python, texts

from byheart import InvalidInputError, Memory, NotFoundError

pytestmark = pytest.mark.stores


def test_a_later_process_finds_a_note_by_meaning(home, memory):
    memory.remember_many(["The build runs on Jenkins.", "The user is allergic to peanuts.", "The user plays chess."])
    code = "from byheart import Memory; print(Memory(user='default').recall('which foods should I avoid?')[0].text)"
    assert run_python(code) == "The user is allergic to peanuts.\n"


@pytest.mark.parametrize(
    "pair",
    [
        ("Staging uses port 5432", "Production uses port 5433"),
        ("Room 101", "Room 102"),
        ("Ann is the CTO", "Ann runs the GitHub account"),
        ("The limit is 10²", "The limit is 102"),
    ],
)
def test_close_notes_under_one_topic_are_never_merged(memory, pair):
    assert not any(memory.remember(text, topic="facts").duplicate for text in pair)
    assert texts(memory.notes(topic="Facts")) == list(pair)


def test_a_duplicate_is_the_same_text_in_the_same_scope(memory):
    first = memory.remember("Lives in  Zürich", origin="agent")
    again = memory.remember(unicodedata.normalize("NFD", " Lives in\nZürich"), pinned=True)
    assert (again.duplicate, again.note.id, again.note.origin, again.note.pinned) == (
        True,
        first.note.id,
        "person",
        True,
    )
    assert memory.remember("Lives in Zürich", origin="agent").note.origin == "person"
    assert not memory.remember("Lives in Zürich", scope="project").duplicate


def test_a_save_shows_close_notes_but_not_itself(memory):
    old = memory.remember("The staging database listens on port 5432.").note
    memory.remember("The user plays the cello.")
    assert memory.remember("The staging database listens on port 5433.").similar == (old,)
    assert old not in memory.remember(old.text).similar


def test_only_the_last_version_is_current_and_as_of_gives_the_others(memory):
    cities, ids = ["Lives in Berlin.", "Lives in Lisbon.", "Lives in Osaka."], [None]
    for year, text in zip((2020, 2022, 2024), cities, strict=True):
        ids.append(memory.remember(text, replaces=ids[-1], at=date(year, 1, 1)).note.id)
    assert texts(memory.recall("lives")) == cities[2:]
    for year, expected in ((2019, []), (2021, cities[:1]), (2023, cities[1:2])):
        assert texts(memory.recall("lives", as_of=datetime(year, 6, 1))) == expected
    assert texts(memory.versions(ids[2])) == cities
    with pytest.raises(InvalidInputError, match=ids[3]):
        memory.remember("Lives in Rome.", replaces=ids[1])


def test_one_note_replaces_several_and_inherits_from_the_first(memory):
    first = memory.remember("Use npm.", scope="project", topic="tools", tags=["js"], pinned=True).note
    second = memory.remember("Use yarn.", scope="project").note
    new = memory.remember("Use pnpm.", replaces=[first.id, second.id]).note
    assert (new.scope, new.topic, new.tags, new.pinned) == ("project", "tools", ("js",), True)
    assert memory.notes() == [new]
    assert texts(memory.versions(second.id)) == ["Use npm.", "Use yarn.", "Use pnpm."]


def test_an_expired_note_is_kept_but_neither_loaded_nor_recalled(memory):
    note = memory.remember("On leave in Rome.", at="2020-01-01", expires="2020-02-01").note
    assert (memory.notes(), memory.recall("leave"), memory.context(), memory.context("leave")) == ([], [], "", "")
    assert memory.notes(status="expired") == [note]
    assert texts(memory.recall("leave", as_of="2020-01-15")) == [note.text]
    assert memory.update(note.id, expires=None).status == "active"
    assert note.text in markdown(memory, "user")


def test_update_changes_only_what_is_given(memory):
    note = memory.remember("Takes 5 mg.", topic="old", tags=["a"]).note
    moved = memory.update(note.id, scope="project", topic="medication")
    assert (moved.id, moved.scope, moved.topic, moved.tags) == (note.id, "project", "medication", ("a",))
    assert "5 mg" in markdown(memory, "project") and "5 mg" not in markdown(memory, "user")
    assert texts(memory.recall("medication", topic="medication")) == [note.text]


def test_forget_and_unforget(memory):
    note = memory.remember("Likes tea.").note
    assert memory.forget(note.id).status == "forgotten"
    assert memory.recall("tea") == []
    assert memory.unforget(note.id) == note
    memory.forget(note.id)
    again = memory.remember("Likes tea.").note
    with pytest.raises(InvalidInputError, match=again.id):
        memory.unforget(note.id)


def test_undo_walks_backwards_and_can_itself_be_undone(memory):
    old = memory.remember("Lives in Berlin.").note
    memory.remember("Lives in Lisbon.", replaces=old.id)
    memory.undo()
    assert memory.notes() == [old]
    memory.undo(memory.changes()[0].id)
    assert texts(memory.recall("lives")) == ["Lives in Lisbon."]
    memory.undo(), memory.undo()
    assert memory.notes() == [] == memory.recall("lives", as_of=datetime.now(UTC))
    with pytest.raises(NotFoundError, match="nothing to undo"):
        memory.undo()


def test_undo_names_the_later_change_that_is_in_its_way(memory):
    saved = memory.remember("Likes tea.")
    memory.update(saved.note.id, pinned=True)
    with pytest.raises(InvalidInputError, match=f"Undo change {memory.changes()[0].id} first"):
        memory.undo(saved.change)


@pytest.mark.parametrize("bad", ["", {"text": "x", "colour": 1}, {"text": "x", "replaces": "nothing"}, 5])
def test_remember_many_is_all_or_nothing(memory, bad):
    with pytest.raises((InvalidInputError, NotFoundError)):
        memory.remember_many(["Fine.", bad])
    assert memory.notes() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "x" * 8001}, "8,000"),
        ({"text": None}, "string"),
        ({"text": "a\0b"}, "NUL"),
        ({"text": "a\ud800"}, "broken character"),
        ({"scope": "../x"}, "user, project"),
        ({"origin": "system"}, "person, agent, external"),
        ({"at": "last week"}, "at is not a time"),
        ({"tags": [1]}, "string"),
        ({"topic": "t" * 201}, "200"),
    ],
)
def test_bad_input_is_refused_with_its_cause(memory, arguments, cause):
    with pytest.raises(InvalidInputError, match=cause):
        memory.remember(**{"text": "Fine."} | arguments)
    assert memory.notes(status=None) == []


@pytest.mark.parametrize("method", ["get", "versions", "forget", "unforget", "update", "turns"])
def test_an_unknown_id_is_not_found(memory, method):
    with pytest.raises(NotFoundError):
        getattr(memory, method)("' OR 1 --")


@pytest.mark.parametrize("user", ["", " ", None])
def test_a_user_must_be_named(user):
    with pytest.raises(InvalidInputError):
        Memory(user=user)


def test_the_project_scope_needs_a_project():
    with Memory() as memory, pytest.raises(InvalidInputError, match="No project is open"):
        memory.remember("Use uv.", scope="project")
