"""Many writers at once, and writers that die."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import python, texts

from byheart import Memory

WRITER = """if True:
    import sys, byheart
    with byheart.Memory() as memory:
        for n in range(int(sys.argv[2])):
            text = f"Ticket W{sys.argv[1]}N{n} is open."
            memory.remember(text, topic=f"topic {n % 3}")
            print(text, flush=True)
"""


def bullets(memory):
    return sorted(line[2:] for line in memory.path("user").read_text().splitlines() if line.startswith("- "))


def test_eight_processes_lose_nothing_while_a_backup_is_taken(memory, tmp_path):
    assert memory.recall("ticket") == []
    writers = [python(WRITER, number, 100) for number in range(8)]
    saved = [writers[0].stdout.readline().strip()]
    memory.backup(tmp_path / "backup.db")
    for writer in writers:
        with writer:
            saved += writer.stdout.read().splitlines()
    assert len(saved) == 800
    assert bullets(memory) == sorted(texts(memory.notes())) == sorted(saved)
    assert [text for text in saved if memory.recall(text, limit=1)[0].text != text] == []

    (tmp_path / "restored" / "default").mkdir(parents=True)
    shutil.copy(tmp_path / "backup.db", tmp_path / "restored" / "default" / "memory.db")
    with Memory(tmp_path / "restored") as restored:
        assert saved[0] in texts(restored.notes()) and not restored.check().problems


def test_threads_can_share_a_memory_or_open_their_own(home, memory):
    def work(number):
        text = f"Ticket T{number} is open."
        with Memory(home) as own:
            (own if number % 2 else memory).remember(text)
        return memory.recall(text)[0].text == text

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(64)))
    assert len(bullets(memory)) == 64


@pytest.mark.slow
def test_two_hundred_kills_lose_no_acknowledged_write(memory):
    chance, acknowledged = random.Random(0), set()
    for number in range(200):
        with python(WRITER, number, 10_000) as writer:
            acknowledged.add(writer.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.03))
            writer.kill()
            acknowledged |= {line.strip() for line in writer.stdout if line.endswith("\n")}
        if number % 3 == 0:  # otherwise the next writer has to recover
            assert acknowledged <= set(texts(memory.notes()))
    assert acknowledged <= set(texts(memory.notes()))
    assert bullets(memory) == sorted(texts(memory.notes()))
    assert memory.notes(status="forgotten") == [] and not memory.check().problems
