"""Searching through `Memory`: sessions, filters, context, and life without the model."""

import os
import re
from datetime import UTC, datetime

import pytest
from helpers import run_python, texts

from byheart import ByheartWarning, EmbeddingError, InvalidInputError, Memory, OnnxEmbedder
from byheart.core import finder
from byheart.search.embedders import DEFAULT_MODEL, load_embedder

pytestmark = pytest.mark.stores


def said(*contents, role="user"):
    return [{"role": role, "content": content} for content in contents]


class Faulty:
    """The real model, except that it fails on some texts."""

    def __init__(self, poison, name=DEFAULT_MODEL):
        self.poison, self.name = poison, name

    def embed(self, batch):
        if any(self.poison in text for text in batch):
            raise RuntimeError("out of memory")
        return load_embedder(DEFAULT_MODEL).embed(batch)


def test_turns_keep_their_place_speaker_and_date(memory):
    memory.record("trip", said("Hello there."), at=datetime(2023, 5, 8, tzinfo=UTC))
    memory.record("trip", [{"role": "assistant", "content": [{"type": "text", "text": "Pack an umbrella."}],
                            "name": "Guide", "at": "2023-05-09T10:00Z"}])  # fmt: skip
    hit = memory.recall("rain gear")[0]
    assert (hit.kind, hit.session, hit.position, hit.role, hit.origin) == ("turn", "trip", 1, "assistant", "agent")
    assert hit.at == datetime(2023, 5, 9, 10, tzinfo=UTC)
    [session] = memory.sessions()
    assert (session.turns, session.project, session.title, session.started.day) == (2, "shop", "Hello there.", 8)
    assert texts(memory.recall("umbrella hello", as_of=datetime(2023, 5, 8, tzinfo=UTC))) == ["Hello there."]


def test_a_message_whose_id_is_known_is_skipped(memory):
    first, second = ({"role": "user", "content": "Again.", "id": id} for id in "ab")
    assert (memory.record("s", [first, first]), memory.record("s", [first, second])) == (1, 1)
    assert [turn.id for turn in memory.turns("s")] == ["a", "b"]


def test_tool_results_are_kept_but_not_searched(memory):
    memory.record("s", said([{"type": "tool_result", "tool_use_id": "1", "content": "zebra crossing"}]))
    assert [(turn.role, turn.text) for turn in memory.turns("s")] == [("tool", "zebra crossing")]
    assert memory.recall("zebra") == []


def test_a_huge_block_becomes_a_placeholder_and_a_huge_text_is_refused(memory):
    image = {"type": "image", "source": {"type": "base64", "data": "A" * 3_000_000}}
    memory.record("s", said([image, {"type": "text", "text": "What is this?"}]))
    assert memory.turns("s")[0].text == "[image omitted: too large to keep]\nWhat is this?"
    with pytest.raises(InvalidInputError, match="2 MB"):
        memory.record("s", said("Fine.", "word " * 500_000))
    assert len(memory.turns("s")) == 1


@pytest.mark.parametrize("messages", ["hello", ["hello"], [{"content": "x"}], [{"role": "user"}], said(5)])
def test_malformed_messages_are_refused(memory, messages):
    with pytest.raises(InvalidInputError):
        memory.record("s", messages)


@pytest.mark.parametrize(
    "filter",
    [{"scope": "project"}, {"topic": "RARE"}, {"tags": ["a", "b"]}, {"until": "2020-01-01"}, {"as_of": "2021-01-01"}],
)
def test_every_filter_applies_before_the_limit(memory, filter):
    memory.remember_many({"text": f"The cache port is {n}.", "tags": ["a"]} for n in range(40))
    memory.remember("We once had a cache.", scope="project", topic="rare", tags=["a", "b"], at="2020-01-01T12:00")
    assert texts(memory.recall("cache port", limit=1, **filter)) == ["We once had a cache."]


def test_recall_covers_the_user_the_open_project_and_sessions_of_none(home, memory):
    for project in ("shop", "blog", None):
        with Memory(home, project=project) as other:
            other.remember(f"Deploy note of {project}", scope="project" if project else "user")
            other.record(f"s-{project}", said(f"Deploy turn of {project}"))
    assert set(texts(memory.recall("deploy"))) == {
        f"Deploy {k} of {p}" for k in ("note", "turn") for p in ("shop", None)
    }
    assert {hit.kind for hit in memory.recall("deploy", kind="turn")} == {"turn"}
    assert {session.id for session in memory.sessions()} == {"s-shop", "s-None"}


@pytest.mark.parametrize("query", ['"tea', "tea AND (", "tea*", "-tea", "tea\0\ud800", "tea " * 500_000], ids=range(6))
def test_any_text_is_a_query(memory, query):
    memory.remember("Likes tea.")
    assert texts(memory.recall(query)) == ["Likes tea."]


def test_context_has_pins_and_the_newest_and_counts_the_rest(memory):
    memory.remember("Answer in Polish.", pinned=True)
    memory.remember("Likes tea.")
    memory.remember_many({"text": f"Service {n} listens on port {8000 + n}.", "scope": "project"} for n in range(297))
    memory.remember("Never deploy on Fridays.", scope="project")
    for size in (0, 50, 200, 1000, 6000):
        block = memory.context(max_chars=size)
        assert len(block) <= size
        lines = [line for line in block.splitlines() if line.startswith("- [")]
        assert all(line.endswith(".") for line in lines)
        assert not size or f"{300 - len(lines)} notes left out" in block
    assert "Polish" in lines[0] and "Likes tea." in block and "Never deploy on Fridays." in block
    assert re.search(r"\d{4}-\d\d-\d\d", lines[0])


def test_context_for_a_message_has_the_one_rule_that_bears_on_it(memory):
    memory.remember_many(f"Customer {n} is billed on day {n % 28 + 1} of the month." for n in range(199))
    memory.remember("Always build with `make release -j2`.")
    assert "make release" in memory.context("Please build the project")
    assert memory.context("how deep is Lake Baikal?") == ""


def test_one_failing_text_among_five_costs_one_warning_and_nothing_else(home):
    five = ["Likes tea.", "Plays chess.", "Has a poodle.", "Keeps bees.", "Rides a bike."]
    with Memory(home, embedder=Faulty("poodle")) as memory, pytest.warns(ByheartWarning) as caught:
        memory.remember_many(five)
        assert [memory.recall(text.split()[-1])[0].text for text in five] == five
        assert (len(caught), memory.check().unembedded) == (1, 1)
    with Memory(home) as memory:
        assert memory.recall("dog")[0].text == "Has a poodle."


def test_without_the_model_text_is_found_by_its_words_and_embedded_later(memory, tmp_path):
    code = """if True:
        import warnings, byheart
        with warnings.catch_warnings(record=True) as caught, byheart.Memory(user='default') as memory:
            memory.remember("我下周去北京开会")
            memory.remember("The user is allergic to peanuts.")
            memory.record("s", [{"role": "user", "content": "我下周去北京开会"}])
            print(sorted(hit.kind for hit in memory.recall("北京")), len(caught))
    """
    offline = os.environ | {"BYHEART_MODEL_DIR": str(tmp_path / "no-model")}
    assert run_python(code, env=offline) == "['note', 'turn'] 1\n"
    assert "peanuts" in memory.recall("which foods should I avoid?")[0].text


def test_a_store_never_mixes_models_but_can_change_its_own(home, memory):
    memory.remember("Has a poodle.")
    other = Faulty("nothing", name="other")
    with Memory(home, embedder=other) as wrong, pytest.raises(InvalidInputError, match="embedded with"):
        wrong.remember("Likes tea.")
    with pytest.raises(EmbeddingError, match="nowhere"):
        memory.reembed(OnnxEmbedder("./nowhere"))
    assert memory.check().unembedded == 0
    memory.reembed(other)
    assert (memory.check().model, memory.recall("dog")[0].text) == ("other", "Has a poodle.")


def test_a_cold_start_from_the_packed_index_ranks_alike(memory, monkeypatch):
    monkeypatch.setattr(finder, "_PACK_AFTER", 20)
    notes = [saved.note for saved in memory.remember_many(f"Service {n} listens on {8000 + n}." for n in range(30))]
    memory.recall("service")
    memory.forget(notes[7].id), memory.remember("Service 7 is gone.")
    code = "from byheart import Memory; print([hit.id for hit in Memory(user='default').recall('service 7')])"
    assert run_python(code) == f"{[hit.id for hit in memory.recall('service 7')]}\n"
