"""A secret gets in by no way, and one user's memory never reaches another."""

import json
from concurrent.futures import ThreadPoolExecutor

import fake_secrets
import pytest
from conversations import APIS, Chat
from helpers import append, files_holding, markdown, texts

from byheart import ByheartWarning, InvalidInputError, Memory, SecretError, formats
from byheart.search.embedders import DEFAULT_MODEL, load_embedder

pytestmark = pytest.mark.stores

KEY = fake_secrets.key()


@pytest.mark.parametrize(
    "way",
    [
        lambda memory, id: memory.remember(f"The key is {KEY}"),
        lambda memory, id: memory.remember("Fine.", topic=KEY),
        lambda memory, id: memory.remember_many(["Fine.", {"text": "Fine too.", "tags": [KEY]}]),
        lambda memory, id: memory.update(id, topic=KEY),
        lambda memory, id: memory.update(id, tags=iter([KEY])),
        lambda memory, id: memory.record(KEY, [{"role": "user", "content": "Hi"}]),
        lambda memory, id: memory.record("s", [{"role": "user", "content": "Hi", "id": KEY}]),
        lambda memory, id: Memory(project=KEY),
    ],
)
def test_a_secret_is_refused_and_not_repeated(home, memory, way):
    note = memory.remember("Likes tea.").note
    with pytest.raises(SecretError, match="key") as caught:
        way(memory, note.id)
    assert KEY not in str(caught.value)
    assert (memory.notes(), files_holding(home, KEY)) == ([note], [])


@pytest.mark.parametrize("api", APIS)
def test_secrets_in_a_conversation_reach_no_file_and_no_model(home, api):
    class Listening:
        name, heard = DEFAULT_MODEL, ""

        def embed(self, batch):
            self.heard += "".join(batch)
            return load_embedder(DEFAULT_MODEL).embed(batch)

    with Memory(home, embedder=(embedder := Listening())) as memory:
        chat = Chat(memory, api).says("user", f"Use {KEY} please").reads(f"line\nAPI_KEY={KEY}")
        results = [chat.call("save_note", content=f"Key:\n{KEY}"), chat.call("recall_notes", **{KEY: 1})]
        assert all(result.is_error and KEY not in result.text for result in results)
        chat.call("login", password="correct-horse-7")
        memory.record("s", chat.history)
        memory.recall(f"is {KEY} valid?")
        assert memory.turns("s")[0].text.startswith("Use [redacted")
        assert KEY not in json.dumps(memory.messages("s")) + embedder.heard
        assert files_holding(home, KEY) == files_holding(home, "correct-horse-7") == []


@pytest.mark.local
def test_a_secret_typed_into_the_markdown_is_left_there_and_reported(home, memory):
    append(memory.path("user"), f"- Fine.\n- The key is {KEY}\n\n## {KEY}\n")
    with pytest.warns(ByheartWarning, match=r"user\.md line \d was not stored") as caught:
        memory.remember("Another.")
        assert texts(memory.notes()) == ["Fine.", "Another."]
    assert KEY not in "".join(str(warning.message) for warning in caught)
    assert files_holding(home, KEY) == ["user.md"]


def test_an_import_skips_a_secret_without_repeating_it(home, memory, tmp_path):
    (tmp_path / "notes.json").write_text(json.dumps({KEY: ["Fine."], "keys": [f"Use {KEY}", "Also fine."]}))
    report = memory.adopt(formats.read(tmp_path / "notes.json").items)
    assert (texts(report.notes), len(report.skipped)) == (["Also fine."], 2)
    assert KEY[10:30] not in str(report) and files_holding(home, KEY) == []


@pytest.mark.local
def test_only_a_person_clears_a_false_alarm_and_an_export_keeps_that(memory, tmp_path):
    with pytest.raises(InvalidInputError, match="Only a person"):
        memory.remember(f"Sample: {KEY}", origin="agent", not_a_secret=True)
    note = memory.remember(f"Sample: {KEY}", not_a_secret=True).note
    append(memory.path("user"), "- Typed.\n")
    (tmp_path / "all.jsonl").write_text("".join(formats.export_jsonl(memory)))
    with Memory(tmp_path / "other") as other:
        assert other.adopt(formats.read(tmp_path / "all.jsonl").items).notes[0] == note


def test_users_on_threads_of_one_process_see_only_their_own(home):
    users = ["../x", "Ana", "ana", "CON", "ana@example.com", "用" * 200, "..", "a/b"]

    def work(number):
        with Memory(home, user=users[number % len(users)], project="shop") as memory:
            mine = f"Marker{number % len(users)}"
            memory.remember(f"{mine} note {number}")
            memory.record("s", [{"role": "user", "content": f"{mine} turn {number}"}])
            chat = Chat(memory)
            seen = [*texts(memory.recall("note turn")), *texts(memory.notes()), *texts(memory.turns("s"))]
            seen += [memory.context(), markdown(memory, "user"), chat.call("search_sessions", query="turn").text]
            return "Marker" in "".join(seen).replace(mine, "")

    with ThreadPoolExecutor(8) as pool:
        assert not any(pool.map(work, range(32)))
    if isinstance(home, str):
        return
    stores = {path.parent for path in home.parent.rglob("memory.db")}
    assert {store.parent for store in stores} == {home}
    assert len({store.name.lower() for store in stores}) == len(users)


def test_a_value_that_another_field_names_as_a_secret_is_redacted(memory):
    value = KEY[-12:] + "7x"
    call = {"type": "tool_use", "id": "t", "name": "run", "input": {"env": [{"name": "DB_PASSWORD", "value": value}]}}
    memory.record("s", [{"role": "assistant", "content": [call]}])
    stored = json.dumps(dict(memory.turns("s")[0].message))
    assert "DB_PASSWORD" in stored and value not in stored


def test_a_lone_word_that_its_topic_names_as_a_secret_is_refused(memory):
    with pytest.raises(SecretError, match="password"):
        memory.remember(KEY[-12:] + "!7", topic="wifi password")
    assert memory.remember("Bitwarden", topic="password manager").note.status == "active"
