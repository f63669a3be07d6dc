"""Time every operation, through each interface, in stores of growing size. benchmarks/hosts.py has MCP and the hooks.

Usage: python everything.py CASES.jsonl.gz [SIZE...]

A store has SIZE notes and SIZE turns. They are imported with SYNTHETIC vectors, so the importers' figures are byheart's
own work, without the model's. Everything after that uses the real model. Linux only.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import texts
from million import Synthetic
from speed import figure

from byheart import Memory, formats, tokens

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import exports

COMMAND = [sys.executable, "-m", "byheart"]
SESSION = 50
RUNS, BUDGET = 30, 1.0  # an operation is repeated this often, or for this many seconds but at least three times


def sources(folder, notes, turns):
    """A file of each format. The first two fill the store that is timed."""
    talks = [turns[at : at + SESSION] for at in range(0, len(turns), SESSION)]
    topics = {f"topic {at}": notes[at : at + 100] for at in range(0, len(notes), 100)}

    def spoken(talk, make, roles):
        return [make(roles[n % 2], text) for n, text in enumerate(talk)]

    markdown = "".join(f"## {topic}\n" + "".join(f"- {text}\n" for text in own) for topic, own in topics.items())
    (folder / "notes.md").write_text(markdown, encoding="utf-8")
    yield "Markdown", folder / "notes.md"
    roles = ("user", "assistant")
    chats = [exports.gpt_chat(f"c{n}", *spoken(talk, exports.gpt_message, roles)) for n, talk in enumerate(talks)]
    yield "ChatGPT, zipped", exports.write_zip(folder / "chatgpt.zip", {"conversations.json": chats})
    roles = ("human", "assistant")
    chats = [exports.claude_chat(f"c{n}", *spoken(talk, exports.claude_message, roles)) for n, talk in enumerate(talks)]
    yield "Claude", exports.write(folder / "conversations.json", chats)
    rows = [exports.code_row(f"u{n}", ("user", "assistant")[n % 2], text) for n, text in enumerate(turns)]
    yield "Claude Code, one session", exports.write_lines(folder / "s1.jsonl", rows)
    yield "JSON topics", exports.write(folder / "topics.json", topics)
    memories = [{"id": str(n), "memory": text, "user_id": "ana"} for n, text in enumerate(notes)]
    yield "mem0", exports.write(folder / "mem0.json", {"results": memories})
    graph = [
        {"type": "entity", "name": name, "entityType": "topic", "observations": own} for name, own in topics.items()
    ]
    yield "MCP graph", exports.write_lines(folder / "graph.jsonl", graph)


class Timer:
    def __init__(self, corpus, size, folder, figures):
        self.size, self.folder, self.home, self.figures = size, folder, folder / "home", figures
        chance = random.Random(size)
        self.notes, self.turns = chance.sample(corpus.notes, size + 1000), chance.sample(corpus.turns, size)
        self.fresh, self.asked = iter(self.notes[size:]), iter(chance.sample(corpus.queries, 1000))

    def time(self, label, action, runs=RUNS, before=lambda: ()):
        seconds = []
        while len(seconds) < runs and (len(seconds) < 3 or sum(seconds) < BUDGET):
            arguments, started = before(), time.perf_counter()
            action(*arguments)
            seconds.append(time.perf_counter() - started)
        self.figures[label][self.size] = 1000 * statistics.median(seconds)
        print(self.size, label, figure(self.figures[label][self.size]), file=sys.stderr)

    def imported(self, label, path, home):
        with Memory(home, embedder=Synthetic()) as memory:
            self.time(f"import: {label}", lambda: memory.adopt(formats.read(path).items), runs=1)
            found = memory.check()
        assert found.notes + found.turns > 0.9 * self.size, (label, found)

    def imports(self):
        for n, (label, path) in enumerate(sources(self.folder, self.notes[: self.size], self.turns)):
            self.imported(label, path, self.home if n < 2 else self.folder / f"home{n}")
        with Memory(self.home) as memory, (path := self.folder / "own.jsonl").open("w", encoding="utf-8") as file:
            self.time("library: export", lambda: file.writelines(formats.export_jsonl(memory)), runs=1)
        self.imported("byheart's export, notes and turns", path, self.folder / "restored")

    def library(self, memory):
        def saved():
            return [memory.remember(next(self.fresh)).note.id]

        def edited():
            path = memory.path()
            path.write_text(path.read_text("utf-8").replace("\n- ", f"\n- {next(self.fresh)}\n- ", 1), "utf-8")
            return ()

        session, tools = memory.sessions()[0].id, memory.tools()
        memory.recall("warm up")
        for label, action in {
            "recall": lambda: memory.recall(next(self.asked)),
            "remember": saved,
            "record": lambda: memory.record(session, [{"role": "user", "content": next(self.fresh)}]),
            "context()": memory.context,
            "context(query)": lambda: memory.context(next(self.asked)),
            "notes": memory.notes,
            "sessions": memory.sessions,
            "messages, to resume": lambda: memory.messages(session),
            "review": memory.review,
            "waiting": memory.waiting,
            "changes": memory.changes,
            "backup": lambda: memory.backup(self.folder / os.urandom(4).hex()),
        }.items():
            self.time(f"library: {label}", action, runs=3 if label == "backup" else RUNS)
        for label, action in {
            "versions": memory.versions,
            "remember, replacing": lambda id: memory.remember(next(self.fresh), replaces=id),
            "update": lambda id: memory.update(id, topic="moved"),
            "forget": memory.forget,
            "undo": lambda id: memory.undo(),
            "erase": memory.erase,
        }.items():
            self.time(f"library: {label}", action, runs=7, before=saved)
        memory.recall("warm up")
        self.time("library: recall after a hand edit", lambda: memory.recall(next(self.asked)), runs=7, before=edited)
        self.time("library: erase_session", lambda: memory.erase_session(session), runs=1)
        memory.recall("warm up")
        for name, arguments in {
            "save_note": lambda: {"content": next(self.fresh)},
            "recall_notes": lambda: {"query": next(self.asked)},
            "recall_notes, a topic": lambda: {"topic": "topic 0"},
            "read_memory": lambda: {"scope": "user"},
            "search_sessions": lambda: {"query": next(self.asked)},
        }.items():
            self.time(f"tools: {name}", lambda n=name, a=arguments: called(tools, n.partition(",")[0], a()))

    def commands(self):
        for words in (
            "--help",
            "recall Q",
            "remember N",
            "context",
            "list",
            "sessions",
            "review --list",
            "export",
            "doctor",
        ):
            self.time(f"command: {words.removesuffix(' Q').removesuffix(' N')}", lambda w=words: self.run(w), runs=3)

    def run(self, words):
        texts = {"Q": self.asked, "N": self.fresh}
        arguments = [next(texts[word]) if word in texts else word for word in words.split()]
        subprocess.run([*COMMAND, f"--home={self.home}", *arguments], cwd=self.folder, capture_output=True, check=True)

    def served(self, client, token):
        self.time("REST: recall", lambda: client.post("/v1/recall", json={"query": next(self.asked)}))
        self.time("REST: save", lambda: client.post("/v1/notes", json={"text": next(self.fresh)}))
        self.time("REST: context", lambda: client.post("/v1/context", json={}))
        self.time("REST: a page of notes", lambda: client.get("/v1/notes", params={"limit": 50}))
        root = str(client.get("/", params={"token": token}).url)
        self.time("page: search", lambda: client.get(f"{root}search", params={"q": next(self.asked)}))
        for page in ("", "topics", "review", "duplicates", "sessions", "next", "changes"):
            self.time(f"page: {page or 'notes'}", lambda page=page: client.get(root + page))

    def everything(self):
        self.imports()
        with Memory(self.home) as memory:
            self.library(memory)
            token = tokens.create(memory, role="person").secret
        self.commands()
        with serving(self.home, token) as client:
            self.served(client, token)


def called(tools, name, arguments):
    result = tools.call(name, arguments, messages=None)
    assert not result.is_error, result.text


@contextmanager
def serving(home, token):
    command = [*COMMAND, f"--home={home}", "--json", "serve", "--port=0", "--rate=10000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        announced, url = "", None
        while not url:
            announced += next(server.stdout)
            with suppress(ValueError):
                url = json.loads(announced)["url"]
        hooks = {"response": [lambda response: response.is_redirect or response.raise_for_status()]}
        headers = {"Authorization": f"Bearer {token}"}
        try:
            with httpx.Client(
                base_url=url, headers=headers, event_hooks=hooks, follow_redirects=True, timeout=120, trust_env=False
            ) as client:
                client.post("/v1/recall", json={"query": "warm up"})
                yield client
        finally:
            server.terminate()


def main(cases, *sizes):
    corpus, figures = texts.load(cases), defaultdict(dict)
    sizes = [int(size) for size in sizes] or [100, 10_000, 100_000]
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            Timer(corpus, size, Path(folder), figures).everything()
    print("| ms |", *(f"{size:,} |" for size in sizes), "\n|---|" + "---|" * len(sizes))
    for label, row in figures.items():
        print(f"| {label} |", *(f"{figure(row[size])} |" for size in sizes))


if __name__ == "__main__":
    main(*sys.argv[1:])
