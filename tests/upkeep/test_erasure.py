"""After an erasure, no byte of the text is anywhere in the home."""

import json
import subprocess
from contextlib import closing

import apsw
import pytest
from conversations import APIS, Chat
from helpers import files_holding, python, texts

from byheart import ByheartWarning, Memory, NotFoundError, StorageError, formats
from byheart.core import finder
from byheart.store import sqlite

pytestmark = pytest.mark.stores

TEXT = 'The user takes "Zolpidém" for <user> insomnia.\nIt began in Quixotia.'
READER = """if True:
    import sys, byheart
    with byheart.Memory(user='default') as memory:
        for line in sys.stdin:
            print(sum("Quixotia" in hit.text for hit in memory.recall("Quixotia")), flush=True)
            memory.remember(line)
"""


def blobs(home):
    with closing(apsw.Connection(str(home / "default" / "memory.db"))) as db:
        return db.execute("SELECT terms, vectors FROM entries ORDER BY seq DESC").fetchone()


def reimport(memory, lines, tmp_path):
    (tmp_path / "export.jsonl").write_text(lines, encoding="utf-8")
    return memory.adopt(formats.read(tmp_path / "export.jsonl").items)


@pytest.mark.local
def test_every_byte_goes_while_another_process_has_the_store_open(home, memory, monkeypatch):
    monkeypatch.setattr(finder, "_PACK_AFTER", 5)
    memory.remember_many(f"Service {n} listens on port {8000 + n}." for n in range(20))
    first = memory.remember("Saw a doctor in Quixotia.", topic="Narcology", tags=["Xyzzy"]).note
    last = memory.remember(TEXT, replaces=first.id).note
    memory.update(last.id, topic="Somnology")
    memory.recall("anything")
    terms, vectors = blobs(home)
    (home / "default" / ".user.md.partial").write_text(TEXT, encoding="utf-8")
    with python(READER, stdin=subprocess.PIPE) as reader:

        def ask(note):
            print(note, file=reader.stdin, flush=True)
            return int(reader.stdout.readline())

        assert ask("Before.") >= 1 and "memory.db-wal" in files_holding(home, "Quixotia")
        assert set(memory.erase(first.id).ids) == {first.id, last.id}
        assert ask("After.") == 0
        for trace in ("Quixotia", "Zolpid", "Narcology", "Somnology", "Xyzzy", terms, vectors[-64:]):
            assert files_holding(home, trace) == []
        reader.stdin.close()
    assert len(memory.notes()) == 22
    with pytest.raises(NotFoundError):
        memory.get(last.id)


@pytest.mark.parametrize("api", APIS)
def test_byhearts_own_copies_go_too(home, memory, api):
    chat = Chat(memory, api).says("user", "Hello")
    id = chat.save(TEXT, topic="Narcology")
    chat.save("Keeps bees.")
    chat.says("system", f"Be brief.\n{memory.context()}").says("user", f"{memory.context('insomnia')}\nSleep?")
    chat.call("recall_notes", query="insomnia"), chat.call("read_memory", scope="project")
    assert "Narcology" in chat.call("recall_notes", query="Baikal").text
    memory.record("s", chat.history)
    assert memory.erase(id).turns == ()
    assert files_holding(home, "Quixotia") == files_holding(home, "Zolpid") == files_holding(home, "Narcology") == []
    left = memory.messages("s")
    assert len(left) == len(chat.history) and "Keeps bees." in json.dumps(left) and "Sleep?" in json.dumps(left)


def test_what_says_the_same_is_named_and_can_be_erased_too(home, memory):
    note = memory.remember("The user is allergic to quinces.").note
    other = memory.remember("Cook for Ana, since the user is allergic to quinces.", scope="project").note
    said = ["Hello. I'm allergic to quinces! Any ideas?", "What about pears?"]
    memory.record("s", [{"role": "user", "content": text} for text in said])
    named = memory.erase(note.id, dry_run=True)
    assert (named.notes, texts(named.turns), memory.get(note.id)) == ((other,), said[:1], note)
    memory.erase(note.id, everywhere=True)
    assert texts(memory.turns("s")) == ["Hello. [erased] Any ideas?", said[1]]
    assert files_holding(home, "quince") == []


@pytest.mark.local
def test_only_remember_brings_an_erased_note_back(memory, tmp_path):
    note = memory.remember(TEXT).note
    path, export = memory.path("user"), "".join(formats.export_jsonl(memory))
    stale = path.read_bytes()
    memory.erase(note.id)
    for content in (stale, stale.partition(b"<!-- byheart")[0]):
        path.write_bytes(content)
        assert memory.notes() == []
    assert reimport(memory, export, tmp_path).notes == []
    with pytest.raises(NotFoundError):
        memory.undo()
    assert memory.remember(TEXT).note in memory.notes()


def test_nothing_of_an_erased_session_returns(home, memory, tmp_path):
    said = [{"role": "user", "content": "I hid the deeds in Quixotia.", "id": "1"}]
    memory.record("secret", said)
    chat = Chat(memory, session="secret")
    kept = chat.save("Owns a house.")
    assert "Quixotia" in chat.call("search_sessions", query="deeds").text
    memory.record("other", chat.history)
    export = "".join(formats.export_jsonl(memory))
    assert [note.id for note in memory.erase_session("secret").notes] == [kept]
    assert (memory.record("secret", said), reimport(memory, export, tmp_path).turns) == (0, {})
    assert files_holding(home, "Quixotia") == []
    assert [session.id for session in memory.sessions()] == ["other"]


@pytest.mark.local
def test_erasing_one_user_leaves_the_other_untouched(home):
    with Memory(home, user="ana", project="quixotia") as ana, Memory(home, user="bo") as bo:
        for memory, text in ((ana, "Born in Quixotia."), (bo, "Keeps bees.")):
            memory.remember(text), memory.remember(f"Maybe: {text}", origin="external")
            memory.record("s", [{"role": "user", "content": text}])
        ana.remember("Quixotia's rule.", scope="project")
        stale = ana.path("user").read_text()
        ana.erase_all()
        assert files_holding(home, "Quixotia") == [] == list(home.rglob("*quixotia*"))
        ana.path("user").write_text(stale)
        assert (ana.notes(status=None), ana.sessions(), ana.recall("born")) == ([], [], [])
        assert len(bo.recall("bees")) == 3
        assert ana.remember("Starts again.").note in ana.notes()


@pytest.mark.local
def test_it_raises_while_an_old_reader_pins_the_bytes_and_a_second_try_finishes(home, memory, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE", 0.05)
    note = memory.remember(TEXT).note
    reading = memory.dump()
    next(reading)
    with pytest.raises(StorageError, match="Erase again"):
        memory.erase(note.id)
    reading.close()
    with pytest.raises(NotFoundError):
        memory.erase(note.id)
    assert files_holding(home, "Quixotia") == []


@pytest.mark.local
def test_it_raises_if_a_markdown_file_cannot_be_rewritten(memory):
    note, path = memory.remember(TEXT).note, memory.path("user")
    path.write_bytes(path.read_text(encoding="utf-8").encode("cp1252"))
    with pytest.warns(ByheartWarning), pytest.raises(StorageError, match=r"may still be in .*user\.md"):
        memory.erase(note.id)


@pytest.mark.local
def test_a_copy_in_a_comment_is_named(memory):
    note, path = memory.remember("Born in Quixotia.").note, memory.path("user")
    memory.remember("Born in Quixotia. Raised elsewhere.")
    path.write_text(path.read_text().replace("- Born in Quixotia.\n", "<!-- - Born in Quixotia. -->\n"))
    with pytest.raises(StorageError, match=r"user\.md still has it at line 1"):
        memory.erase(note.id)


@pytest.mark.local
def test_so_is_one_in_a_copy_of_the_file_that_is_not_utf8(memory):
    note = memory.remember("Born in Quixotia.").note
    memory.path("user").with_name("user-old.md").write_bytes("- Café.\n- Born in Quixotia.\n".encode("cp1252"))
    with pytest.raises(StorageError, match=r"user-old\.md still has it at line 2"):
        memory.erase(note.id)
