"""What a host waits for: the MCP server's start, a warm recall_notes, and the hooks.

    python benchmarks/hosts.py HOME...

Each home is copied first, and an empty one is measured too. Every figure is a median, beside a baseline whose runs
alternate with its own. The client is a few lines of JSON-RPC, so that no client library is counted.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from itertools import cycle
from pathlib import Path

from byheart import Memory

PYTHON = [sys.executable, "-P"]
BARE = """
from mcp.server import MCPServer
server = MCPServer("bare", log_level=None)
@server.tool()
def echo(text: str) -> str:
    return text
server.run()
"""
QUERIES = [
    "which foods should I avoid?",
    "how do we deploy the billing service?",
    "what did I plan for the trip to Japan?",
    "recommend a book about history",
    "what is my exercise routine?",
]


class Server:
    """Speaks the stateless protocol, as Claude Code does. With a `root`, each call takes a second round for it."""

    def __init__(self, command, folder, root=None):
        self.process = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.roots = {"roots": [{"uri": root.as_uri()}]} if root else None
        self.meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {"roots": {}} if root else {},
        }
        self.ask("server/discover")
        assert self.ask("tools/list")["tools"]

    def ask(self, method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": self.meta}}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        result = json.loads(self.process.stdout.readline())["result"]
        if asked := result.get("inputRequests"):
            return self.ask(method, **params, inputResponses=dict.fromkeys(asked, self.roots))
        assert not result.get("isError"), result
        return result


def medians(runs, *actions, between=lambda result: None):
    """In milliseconds, after one run that is not counted."""
    times = [[] for _ in actions]
    for query, _ in zip(cycle(QUERIES), range(runs + 1)):
        for action, own in zip(actions, times, strict=True):
            start = time.perf_counter()
            result = action(query)
            own.append(1000 * (time.perf_counter() - start))
            between(result)
    return [statistics.median(own[1:]) for own in times]


def starts(command, folder, runs):
    bare, ours = medians(
        runs,
        lambda query: Server([*PYTHON, "-c", BARE], folder),
        lambda query: Server([*command, "mcp", "--hooks"], folder),
        between=lambda server: server.process.communicate(),
    )
    yield "MCP start to `tools/list`", ours, "a bare server", bare


def recalls(command, folder, home, calls):
    twin = shutil.copytree(home, home.with_name("twin"))  # held open here, the server's own would be quicker to open
    for label, root in (("Warm `recall_notes`", None), ("The same, asking for roots", folder)):
        server = Server([*command, "mcp", "--hooks"], folder, root)
        with Memory(twin, project=folder) as memory:
            tools = memory.tools()
            library, ours = medians(
                calls,
                lambda query, tools=tools: tools.call("recall_notes", {"query": query}, messages=None),
                lambda query, ask=server.ask: ask("tools/call", name="recall_notes", arguments={"query": query}),
            )
        server.process.communicate()
        yield label, ours, "the library's", library


def hooks(command, folder, runs):
    session = {"session_id": str(uuid.uuid4()), "transcript_path": str(folder / "transcript.jsonl"), "cwd": str(folder)}

    def run(*arguments, **event):
        given = json.dumps(session | event).encode()
        done = subprocess.run([*command, *arguments], cwd=folder, input=given, stdout=subprocess.PIPE, check=True)
        assert b"hook failed" not in done.stdout, done.stdout

    def prompt(query):
        """Each has a new turn to record and embed, as when the last answer was interrupted."""
        run("hook", "prompt", prompt=query)
        row = {"type": "user", "uuid": str(uuid.uuid4()), "message": {"role": "user", "content": query}}
        with Path(session["transcript_path"]).open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)

    recall, on_start, on_prompt = medians(
        runs, lambda query: run("recall", query), lambda query: run("hook", "start", source="startup"), prompt
    )
    yield "Prompt hook", on_prompt, "a cold `byheart recall`", recall
    yield "Start hook", on_start, "a cold `byheart recall`", recall


def measure(original, scratch, options):
    home, folder = scratch / "home", scratch / "project"
    if original:
        shutil.copytree(original, home)
    subprocess.run(["git", "init", "-q", folder], check=True)
    with Memory(home, project=folder) as memory:
        notes = memory.check().notes
    command = [*PYTHON, "-m", "byheart", f"--home={home}"]
    rows = [*starts(command, folder, options.runs)]
    if notes:  # with nothing to search, recall loads no model
        rows += [*recalls(command, folder, home, options.calls), *hooks(command, folder, options.runs)]
    for label, ours, baseline, theirs in rows:
        compared = f"{theirs:.1f} | {ours / theirs:.2f} | {ours - theirs:+.1f}"
        print(f"| {notes:,} | {label} | {ours:.1f} | {baseline} | {compared} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", nargs="*", type=Path, metavar="HOME", help="a folder with the default user's notes")
    parser.add_argument("--runs", type=int, default=15, help="of each new process")
    parser.add_argument("--calls", type=int, default=300, help="to the warm server")
    options = parser.parse_args()
    print("| Notes | What | ms | Baseline | ms | Ratio | Difference, ms |\n|---|---|---|---|---|---|---|")
    for home in (None, *options.homes):
        with tempfile.TemporaryDirectory() as scratch:
            measure(home, Path(scratch), options)


if __name__ == "__main__":
    main()
