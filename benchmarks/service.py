"""Load two `byheart serve` processes on one PostgreSQL, check every answer, and time recall on both stores.

Usage: python service.py CASES.jsonl.gz POSTGRES_URL [--users N] [--notes N] [--clients N] [--seconds N]

The database is filled with whatever users it lacks, so a second run starts at once. A few users are saved through the
library, with the real model, and the others are copies of their rows. Needs Linux. Exits with 1 if a check fails.
"""

import argparse
import http.client
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

import psycopg
import texts

from byheart import Memory, OnnxEmbedder, tokens
from byheart.guard import secrets as screen
from byheart.store import schema

ORIGINALS = 10
SAVES = 0.1
LARGE, LARGE_USERS = 1000, 20
MOST_MB = 500
PROJECT = "shop"  # named in every request, as an agent in a repository would


def fill(url, users, size, sentences, originals):
    """Gives each user `size` notes, whose `session` is the user's name: that shows whose a hit is."""
    Memory(url, user=users[0]).close()
    with psycopg.connect(url, autocommit=True, options="-c search_path=byheart") as database:
        filled = {owner for (owner,) in database.execute("SELECT DISTINCT owner FROM notes WHERE session = owner")}
        missing = [user for user in users if user not in filled]
        for user, original in zip(users, cycle(users[:originals])):
            if user == original and user in missing:
                with Memory(url, user=user, project=PROJECT) as memory:
                    memory.remember_many(random.Random(user).sample(sentences, size))
                database.execute("UPDATE notes SET session = owner WHERE owner = %s", [user])
            elif user in missing:
                copy(database, original, user)
        if missing:
            database.execute("VACUUM ANALYZE")


def copy(database, original, user):
    with database.transaction():
        for table in set(schema.TABLES) - {"tokens"}:
            names = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description]
            columns = ", ".join("%(user)s" if name in ("owner", "session") else name for name in names)
            sql = f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE owner = %(original)s"
            database.execute(sql, {"user": user, "original": original})


def embedded_per_second(core, queries, seconds):
    os.sched_setaffinity(0, [core])  # a process for each core, with one thread each, is the model at its fastest
    embedder = OnnxEmbedder()
    embedder.embed(queries[:1])
    started, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        embedder.embed([queries[count % len(queries)]])
        count += 1
    return count / elapsed


def bare_rate(queries, seconds):
    cores = os.sched_getaffinity(0)
    with ProcessPoolExecutor(len(cores), get_context("spawn")) as pool:
        return sum(pool.map(embedded_per_second, cores, cycle([queries]), cycle([seconds])))


@contextmanager
def server(url):
    command = [sys.executable, "-m", "byheart", "serve", "--home", url, "--port", "0", "--json"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        try:
            process.address = urlsplit(json.loads(process.stdout.readline())["url"]).netloc
            yield process
        finally:
            process.terminate()


def peak_mb(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def cpu_seconds(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


class Client:
    """Sends one request after another, each for a random user. Every save is at once sought on the other server."""

    def __init__(self, servers, secrets, corpus):
        self.connections = [http.client.HTTPConnection(process.address, timeout=60) for process in servers]
        self.secrets, self.corpus = secrets, corpus
        self.times, self.faults, self.saved = {"recall": [], "notes": []}, Counter(), []

    def run(self, until):
        users = list(self.secrets)
        while time.perf_counter() < until:
            user, (here, there) = random.choice(users), random.sample(self.connections, 2)
            try:
                if random.random() < SAVES / (1 - SAVES):
                    self.save(user, here, there)
                else:
                    self.recall(user, here, random.choice(self.corpus.queries))
            except (OSError, http.client.HTTPException):
                self.faults["errors"] += 1
                here.close()
                there.close()
        return self

    def save(self, user, here, there):
        text = f"Ticket T{uuid.uuid4().hex[:8]}: {random.choice(self.corpus.notes)}"
        id = self.post(here, "notes", user, {"text": text, "topic": user})["note"]["id"]
        self.saved.append((user, id, text))
        self.faults["writes not found at once"] += id not in [hit["id"] for hit in self.recall(user, there, text)]

    def recall(self, user, connection, query):
        hits = self.post(connection, "recall", user, {"query": query})
        self.faults["notes of another user"] += sum((hit["session"] or hit["topic"]) != user for hit in hits)
        return hits

    def post(self, connection, route, user, body):
        headers = {"Authorization": f"Bearer {self.secrets[user]}", "Content-Type": "application/json"}
        started = time.perf_counter()
        connection.request("POST", f"/v1/{route}?project={PROJECT}", json.dumps(body).encode(), headers)
        with closing(connection.getresponse()) as response:
            answer = response.read()
        if response.status != 200:
            raise http.client.HTTPException(response.status)
        self.times[route].append(time.perf_counter() - started)
        return json.loads(answer)


def load(url, users, corpus, count, seconds):
    # A person's tokens, since the screen would hold some of these sentences if they were an agent's.
    secrets = {user: tokens.create(Memory(url, user=user), role="person").secret for user in users}
    with ExitStack() as stack, ThreadPoolExecutor(count) as pool:
        servers = [stack.enter_context(server(url)) for _ in range(2)]
        first = Client(servers, secrets, corpus)
        for connection in first.connections:  # loads the model, but leaves the other users' indexes cold
            first.recall(users[0], connection, corpus.queries[0])
        clients = [Client(servers, secrets, corpus) for _ in range(count)]
        started, cpu = time.perf_counter(), sum(map(cpu_seconds, servers))
        list(pool.map(Client.run, clients, cycle([started + seconds])))
        elapsed, cpu = time.perf_counter() - started, sum(map(cpu_seconds, servers)) - cpu
        return clients, elapsed, cpu, [peak_mb(process) for process in servers]


def report(url, clients, elapsed, cpu, peaks, bare):
    times = {route: [t for client in clients for t in client.times[route]] for route in ("recall", "notes")}
    total = sum(map(len, times.values()))
    row("Requests a second", f"{total / elapsed:.0f} ({total:,} in {elapsed:.0f} s)")
    row("The bare embedder, texts a second", f"{bare:.0f}, so the service has {total / elapsed / bare:.0%} of that")
    for name, taken in zip(("Recall", "Save"), times.values(), strict=True):
        cuts = quantiles(taken, n=100, method="inclusive")
        row(f"{name}, p50 and p99", f"{1000 * cuts[49]:.0f} and {1000 * cuts[98]:.0f} ms ({len(taken):,} requests)")
    row("The workers' CPU time for a request", f"{1000 * cpu / total:.1f} ms")
    row("Each worker's peak memory", " and ".join(f"{peak:.0f} MB" for peak in peaks))
    faults = sum((client.faults for client in clients), Counter())
    faults["acknowledged writes lost"] = sum(not is_kept(url, *saved) for client in clients for saved in client.saved)
    for name in ("errors", "acknowledged writes lost", "notes of another user", "writes not found at once"):
        row(name.capitalize(), faults[name])
    return not faults.total() and max(peaks) < MOST_MB


def is_kept(url, user, id, text):
    return [note.id for note in Memory(url, user=user).notes(topic=user) if note.text == text] == [id]


def timed(memory, query):
    started = time.perf_counter()
    memory.recall(query)
    return 1000 * (time.perf_counter() - started)


def compare_stores(url, corpus, size):
    users = [f"large-{size}-{number}" for number in range(LARGE_USERS + 1)]
    fill(url, users, size, corpus.notes, 1)
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as local, Memory(url, user=users[0]) as remote:
        local.remember_many(note.text for note in remote.notes())
        pairs = [(timed(local, query), timed(remote, query)) for query in corpus.queries[:320]][20:]
    sqlite, warm = map(median, zip(*pairs, strict=True))
    first = median(map(timed, (Memory(url, user=user) for user in users[1:]), corpus.queries[20:]))
    row(f"Warm recall among {size:,} notes", f"{warm:.2f} ms, {warm / sqlite:.2f} times SQLite's {sqlite:.2f} ms")
    row("First recall of an uncached user", f"{first:.2f} ms, {first / warm:.1f} times a warm one")


def row(name, value):
    print(f"| {name} | {value} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases")
    parser.add_argument("url")
    for name, default in {"users": 1000, "notes": 200, "clients": 32, "seconds": 120, "large": LARGE}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    corpus = texts.load(options.cases)
    corpus = corpus._replace(notes=[note for note in corpus.notes[:20_000] if not screen.find(note)])
    users = [f"user-{options.notes}-{number}" for number in range(options.users)]
    fill(options.url, users, options.notes, corpus.notes, ORIGINALS)
    print("| Measure | Result |\n|---|---|")
    with psycopg.connect(options.url) as database:
        sql = "SELECT pg_database_size(current_database()) / count(*) FROM byheart.notes"
        row("Bytes on disk for a note", f"{database.execute(sql).fetchone()[0]:,}")
    bare = bare_rate(corpus.queries, min(options.seconds, 10))
    passed = report(options.url, *load(options.url, users, corpus, options.clients, options.seconds), bare)
    compare_stores(options.url, corpus, options.large)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
