"""What is particular to PostgreSQL. The behaviour that it shares with SQLite is in the tests marked `stores`."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import python, run_python, texts

from byheart import InvalidInputError, Memory, StorageError, formats

WRITER = """if True:
    import sys, byheart
    with byheart.Memory(sys.argv[1], user="ana") as memory:
        for n in range(10):
            memory.remember(f"Ticket W{sys.argv[2]}N{n} is open.")
"""


def execute(url, sql):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(sql)


def test_the_user_must_be_named():
    with pytest.raises(InvalidInputError, match="name one"):
        Memory("postgresql://localhost/any")


def test_workers_that_start_at_once_migrate_once_and_lose_nothing(new_database):
    url = new_database()
    for writer in [python(WRITER, url, number) for number in range(4)]:
        writer.communicate()
        assert writer.returncode == 0
    with Memory(url, user="ana") as memory:
        assert len(memory.notes()) == 40


def test_a_newer_format_is_refused(new_database):
    execute(url := new_database(), "CREATE SCHEMA byheart; CREATE TABLE byheart.format AS SELECT 99 AS version")
    with pytest.raises(StorageError, match="Upgrade byheart"):
        Memory(url, user="ana")


def test_a_failure_names_the_server_but_not_the_password(postgres):
    with pytest.raises(StorageError, match="does not exist") as caught:
        Memory(f"{postgres}_missing?password=hunter2", user="ana")
    assert "hunter2" not in str(caught.value)


def test_lost_connections_cost_one_error_and_a_retried_save_does_not_double(postgres):
    with Memory(postgres, user="ana") as memory:
        old = memory.remember("Lives in Berlin.").note
        memory.remember("Lives in Lisbon.", replaces=old.id)
        others = "datname = current_database() AND pid != pg_backend_pid()"
        execute(postgres, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        with pytest.raises(StorageError, match="try again"):
            memory.remember("Lives in Lisbon.", replaces=old.id)
        assert memory.remember("Lives in Lisbon.", replaces=old.id).duplicate
        assert texts(memory.notes()) == ["Lives in Lisbon."]


def test_a_home_moves_there_and_back_whole_and_ranks_alike(postgres, memory, tmp_path):
    old = memory.remember("Lives in Berlin.", topic="home", tags=["a"], at="2020-01-01").note
    memory.remember("Moved to Lisbon.", replaces=old.id, pinned=True)
    memory.remember_many({"text": f"Service {n} runs in Frankfurt.", "scope": "project"} for n in range(20))
    memory.remember("The limit is 5.", origin="external")
    memory.record("s", [{"role": "user", "content": f"On day {n} I walked through Lisbon."} for n in range(20)])
    with Memory(postgres, user="ana", project="shop") as there, Memory(tmp_path / "back", project="shop") as back:
        for source, target in ((memory, there), (there, back)):
            (tmp_path / "all.jsonl").write_text("".join(formats.export_jsonl(source)), encoding="utf-8")
            target.adopt(formats.read(tmp_path / "all.jsonl").items)
            assert list(target.dump()) == list(memory.dump())
            for query in ("where do they live?", "service 7", "Lisbon walk"):
                assert [hit.id for hit in target.recall(query)] == [hit.id for hit in memory.recall(query)]


@pytest.mark.parametrize("password", ["hun@ter2", "hun/ter2", "12/ter2", "hun%ter2"])
def test_a_password_that_breaks_the_url_is_not_shown(password):
    with pytest.raises(InvalidInputError, match="%40") as caught:
        Memory(f"postgresql://ana:{password}@127.0.0.1/memory", user="ana")
    assert "ter2" not in str(caught.value)


def test_a_database_that_cannot_hold_all_text_is_refused(new_database, postgres):
    name = (url := new_database()).rpartition("/")[2]
    execute(postgres, f"DROP DATABASE {name}")
    execute(postgres, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    with pytest.raises(StorageError, match="Create a database in UTF8"):
        Memory(url, user="ana")


def test_the_servers_own_defaults_weaken_nothing(postgres):
    lax = "options=-c%20synchronous_commit%3Doff%20-c%20default_transaction_isolation%3Dserializable"
    with Memory(f"{postgres}?{lax}", user="ana") as memory, memory.core.store.write() as ledger:
        assert ledger.value("SHOW synchronous_commit") == "on"
        assert ledger.value("SHOW transaction_isolation") == "read committed"


def test_one_users_waiting_writers_leave_connections_for_the_others(postgres):
    def write(arrived):
        arrived.wait()
        with ana.core.store.write() as ledger:
            return ledger.next_seq()

    with Memory(postgres, user="ana") as ana, Memory(postgres, user="bo") as bo, ThreadPoolExecutor(20) as pool:
        with ana.core.store.write():
            seqs = pool.map(write, [arrived := threading.Barrier(21)] * 20)
            arrived.wait()
            assert all(bo.notes() == [] for _ in range(50))
        assert sorted(seqs) == list(range(1, 21))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_leaves_its_parents_connections_alone(postgres):
    code = """if True:
        import os, sys, byheart
        memory = byheart.Memory(sys.argv[1], user="ana")
        memory.notes()
        if not os.fork():
            sys.exit(len(byheart.Memory(sys.argv[1], user="bo").notes()))
        print(os.wait()[1], memory.notes())
    """
    assert run_python(code, postgres) == "0 []\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_memory_that_crosses_a_fork_gets_connections_of_its_own(postgres):
    code = """if True:
        import os, sys, byheart
        memory = byheart.Memory(sys.argv[1], user="ana")
        def backends():
            found = set()
            for _ in range(20):
                with memory.core.store.read() as ledger:
                    found.add(ledger.value("SELECT pg_backend_pid()"))
            return found
        parents = backends()
        if not os.fork():
            sys.exit(len(backends() & parents))
        print(os.wait()[1], memory.notes())
    """
    assert run_python(code, postgres) == "0 []\n"
