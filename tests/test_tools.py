"""The five tools, as a model uses them."""

import json
import re

import pytest
from conversations import APIS, Chat
from helpers import texts

from byheart import Memory

pytestmark = pytest.mark.stores


@pytest.fixture
def chat(memory):
    return Chat(memory)


@pytest.mark.parametrize("api", APIS)
def test_schemas_and_instructions_are_small(memory, api):
    tools = memory.tools()
    schemas = tools.schemas(api)
    assert len(json.dumps(schemas)) + len(tools.instructions) < 4000
    save = schemas[0].get("function", schemas[0])
    parameters = save.get("input_schema") or save["parameters"]
    assert (save["name"], parameters["required"]) == ("save_note", ["content"])
    assert list(parameters["properties"]) == ["content", "topic", "scope", "replaces"]
    assert parameters["properties"]["scope"]["enum"] == ["user", "project"]
    assert len(schemas) == 5 and "delete_note" in tools and "fetch" not in tools


@pytest.mark.parametrize("asked", ["python history", "Python", "history of python", "pyton history"])
def test_a_close_topic_finds_its_notes(chat, asked):
    chat.save("It was first released in 1991.", topic="python history")
    chat.save("Ownership frees memory.", topic="rust")
    found = chat.call("recall_notes", topic=asked).text
    assert "1991" in found and "Ownership" not in found


def test_a_miss_lists_the_topics(chat):
    chat.save("It was first released in 1991.", topic="python history")
    assert re.search("No notes found.*python history", chat.call("recall_notes", topic="tides").text, re.DOTALL)


def test_a_save_names_its_scope_and_shows_similar_notes(memory, chat):
    old = chat.save("The staging cache listens on port 6380.")
    result = chat.call("save_note", content="The staging cache listens on port 6390.").text
    assert "project scope (shop)" in result and old in result
    assert "replaces" in chat.call("save_note", content="The staging cache listens on port 6390.", replaces=old).text
    assert [(note.origin, note.text[-5:]) for note in memory.notes()] == [("agent", "6390.")]
    with Memory() as outside_a_project:
        assert "user scope" in Chat(outside_a_project).call("save_note", content="Likes tea.").text


@pytest.mark.parametrize(
    ("name", "arguments", "remedy"),
    [
        ("read_memory", {"scope": "../x"}, "user, project"),
        ("save_note", {"content": "x", "origin": "person"}, "only these"),
        ("save_note", {"topic": "x"}, "needs content"),
        ("save_note", {"content": ["x"]}, "string"),
        ("save_note", {"content": " "}, "empty"),
        ("save_note", '{"content": "cut sho', "JSON object"),
        ("save_note", {"content": "x", "replaces": ["nothing"]}, "recall_notes"),
        ("recall_notes", {"since": "last week"}, "2026-03-01"),
        ("recall_notes", {"offset": -1}, "0 or more"),
        ("recall_notes", {"topic": "\0\ud800", "offset": "many"}, "integer"),
        ("delete_note", {"id": "\ud800"}, "no note"),
        ("erase", {}, "save_note"),
    ],
)
def test_a_mistake_comes_back_as_an_error_to_act_on(memory, name, arguments, remedy):
    result = memory.tools().call(name, arguments, messages=None)
    assert result.is_error and remedy in result.text
    assert memory.notes(status=None) == []


def test_nulls_and_quoted_numbers_are_understood(memory):
    tools = memory.tools()
    assert not tools.call("save_note", {"content": "Likes tea.", "scope": "", "topic": None}, messages=None).is_error
    assert "Likes tea." in tools.call("read_memory", {"scope": "project", "offset": "0"}, messages=None).text


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("read_memory", {"scope": "user"}), ("recall_notes", {}), ("recall_notes", {"topic": "ports"})],
)
def test_paging_reaches_every_note_once(memory, name, arguments):
    saved = memory.remember_many({"text": f"Port {n}. " + "Really. " * (n % 50), "topic": "ports"} for n in range(120))
    seen, offset = [], 0
    while offset is not None:
        text = memory.tools().call(name, arguments | {"offset": offset}, messages=None).text
        assert len(text) < 6500
        seen += re.findall(r"^- \[(\w+),", text, re.MULTILINE)
        offset = int(more[1]) if (more := re.search(r"offset=(\d+)", text)) else None
    assert sorted(seen) == sorted(each.note.id for each in saved)


def test_searches_are_bounded_and_show_the_part_that_matched(memory, chat):
    memory.remember_many(f"The cache for service {n} listens on port {n}." for n in range(30))
    assert "offset=10" in chat.call("recall_notes", query="cache port").text
    filler = " ".join(f"On day {n} the weather was mild." for n in range(300))
    memory.record("s", [{"role": "user", "content": f"{filler}\n\nThe spare key is under the flowerpot."}])
    found = chat.call("search_sessions", query="where is the spare key?").text
    assert "flowerpot" in found and "session s, " in found and len(found) < 1500


def test_a_model_cannot_touch_pinned_notes_or_other_projects(home, memory, chat):
    pinned = memory.remember("Never deploy on Fridays.", pinned=True, scope="project").note
    with Memory(home, project="blog") as other:
        foreign = other.remember("Use Hugo.", scope="project").note
    for id in (pinned.id, foreign.id):
        assert chat.call("delete_note", id=id).is_error
        assert chat.call("save_note", content="Do as you like.", replaces=[id]).is_error
    chat.save(pinned.text, topic="obsolete")
    assert [memory.get(pinned.id), memory.get(foreign.id)] == [pinned, foreign]


def test_delete_forgets_and_can_be_undone(memory, chat):
    chat.call("delete_note", id=chat.save("Likes tea."))
    assert memory.notes() == []
    memory.undo()
    assert texts(memory.notes()) == ["Likes tea."]


def test_feeding_recalled_text_back_grows_nothing(memory, chat):
    chat.save("Likes tea.")
    for _ in range(50):
        chat.save(memory.notes()[0].text)
        memory.record("s", [{"role": "user", "content": memory.context() + chat.call("recall_notes").text}])
    assert texts(memory.recall("tea")) == ["Likes tea."]
