import os
import shutil
import stat
from contextlib import closing

import apsw
import pytest
from helpers import run_python, texts

from byheart import InvalidInputError, Memory, StorageError
from byheart.store import schema


@pytest.fixture
def database(home):
    with Memory(home) as memory:
        memory.remember("Likes tea.")
    return home / "default" / "memory.db"


def test_the_home_is_private(home, memory):
    memory.remember("Use uv.", scope="project")
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [home, *home.rglob("*")]}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_a_newer_format_is_refused(database):
    with closing(apsw.Connection(str(database))) as connection:
        connection.pragma("user_version", schema.FORMAT + 1)
    with pytest.raises(StorageError, match="Upgrade byheart"):
        Memory()


def test_a_migration_runs_once_and_whole_or_not_at_all(database, monkeypatch):
    first = schema.MIGRATIONS
    monkeypatch.setattr(schema, "FORMAT", len(first) + 1)
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, "CREATE TABLE extra (a); NOT SQL"])
    with pytest.raises(StorageError):
        Memory()
    monkeypatch.setattr(schema, "MIGRATIONS", [*first, "CREATE TABLE extra (a)"])
    for _ in range(2):
        with Memory() as memory:
            assert texts(memory.notes()) == ["Likes tea."]


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 2000, lambda data: data[:4096] + b"\xff" * len(data)])
def test_a_damaged_database_is_named_and_nothing_is_overwritten(database, damage):
    database.write_bytes(damage(database.read_bytes()))
    before = {path: path.read_bytes() for path in database.parent.iterdir()}
    with pytest.raises(StorageError, match=r"memory\.db is damaged"), Memory() as memory:
        memory.remember("Another.")
    assert {path: path.read_bytes() for path in before} == before
    database.unlink()
    with Memory() as memory:
        assert texts(memory.notes()) == ["Likes tea."]


def test_another_programs_database_is_left_alone(home):
    (home / "default").mkdir(parents=True)
    with closing(apsw.Connection(str(home / "default" / "memory.db"))) as connection:
        connection.execute("CREATE TABLE theirs (a)")
    with pytest.raises(StorageError, match="another program"):
        Memory()


@pytest.mark.parametrize(("pragma", "cause"), [("query_only = 1", "read-only"), ("max_page_count = 1", "disk is full")])
def test_a_read_only_or_full_disk_changes_nothing(database, pragma, cause):
    with Memory() as memory:
        memory._store.database._connection.execute(f"PRAGMA {pragma}").fetchall()
        with pytest.raises(StorageError, match=cause):
            memory.remember_many(f"Note {n}. " * 100 for n in range(20))
        assert texts(memory.recall("tea")) == texts(memory.notes()) == ["Likes tea."]


def test_a_home_that_is_a_file_and_a_closed_memory_are_explained(database):
    with pytest.raises(StorageError, match="Check the path"):
        Memory(database)
    with Memory() as memory:
        memory.close()
        with pytest.raises(StorageError, match="has been closed"):
            memory.notes()


def test_a_restored_backup_is_noticed_by_the_cache_and_by_the_markdown(database, tmp_path):
    with Memory() as memory:
        memory.backup(tmp_path / "backup.db")
        with pytest.raises(InvalidInputError, match="already exists"):
            memory.backup(tmp_path / "backup.db")
    for text in ("Has a poodle.", "Keeps bees."):  # the second time round, the same revision means something else
        shutil.rmtree(database.parent)
        database.parent.mkdir()
        shutil.copy(tmp_path / "backup.db", database)
        with Memory() as memory:
            memory.remember(text)
            assert memory.recall(text)[0].text == text
            assert texts(memory.notes()) == ["Likes tea.", text]
            assert "Likes tea." in memory.path("user").read_text()


def test_a_change_reads_no_more_rows_as_the_store_grows(memory):
    def steps(text):
        taken = []
        memory.core.store.database._connection.set_progress_handler(lambda: bool(taken.append(1)), 10)
        note = memory.remember(text).note
        memory.remember(text), memory.versions(note.id), memory.get(note.id)
        return len(taken)

    memory.remember("Likes tea.")
    few = steps("Has a poodle.")
    memory.remember_many(f"Room {number}" for number in range(300))
    assert steps("Plays chess.") < 2 * few


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_keeps_its_notes_when_the_parent_closes(home):
    code = """if True:
        import os, signal, sys, byheart
        signal.alarm(60)
        inherited = byheart.Memory(sys.argv[1])
        inherited.remember("Likes tea.")
        (opened, tell_opened), (closed, tell_closed) = os.pipe(), os.pipe()
        if not os.fork():
            signal.alarm(60)
            own = byheart.Memory(sys.argv[1])
            os.write(tell_opened, b".")
            os.read(closed, 1)
            own.record("s", [{"role": "user", "content": "Hello"}])
            try:
                inherited.notes()
            except byheart.StorageError as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        os.read(opened, 1)
        inherited.close()
        os.write(tell_closed, b".")
        print(os.wait()[1], len(byheart.Memory(sys.argv[1]).sessions()))
    """
    assert run_python(code, str(home)) == "True\n0 1\n"
