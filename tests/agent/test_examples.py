"""The examples, as they are shipped: real processes and real SDKs, against a scripted server."""

import os
import subprocess
import sys
from pathlib import Path

from scripted import Say, Scripted

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(folder, *command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "ANTHROPIC_API_KEY": "dummy", "OPENAI_API_KEY": "dummy"} | variables
    done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def call(name, **arguments):
    return Say(f"I need {name}.", calls=[(name, arguments)], thinking=True)


def test_research(tmp_path):
    python, rust = "Guido van Rossum published Python in 1991.", "Rust manages memory through ownership."
    with Scripted(
        *(call("lookup_info", query="Python's history"), call("save_note", content=python), "Saved."),
        *(call("lookup_info", query="Rust's memory management"), call("save_note", content=rust), "Saved."),
        *(call("recall_notes", query="Python"), "It dates from 1991."),
    ) as server:
        done = run(tmp_path, EXAMPLES / "research.sh", *server.options("openai"))
    requests = server.requests
    assert "python.md" in requests[1].results[0] and "February 1991" in requests[1].results[0]
    assert "borrow checker" in requests[4].results[0]
    assert python not in requests[6].system + requests[6].text  # a finding is never loaded
    [recalled] = requests[7].results
    assert python in recalled and "<byheart-unverified>" in recalled
    assert done.stdout == "Saved.\nSaved.\nIt dates from 1991.\n"
    assert [line.split()[0] for line in done.stderr.splitlines()[:3]] == ["Think", "Act", "Observe"]
    assert "2 notes to approve" in done.stderr


def test_preference(tmp_path):
    note = "The user prefers summaries under 100 words."
    with Scripted(call("save_note", content=note, scope="user"), "Noted.", "It translates.") as server:
        done = run(tmp_path, EXAMPLES / "preference.sh", "--quiet", *server.options("anthropic"))
    assert [note in request.system for request in server.requests] == [False, False, True]
    assert done.stderr == ""


def test_scopes(tmp_path):
    liking, rule = "The user likes short answers.", "We use uv."
    both = Say(calls=[("save_note", {"content": liking, "scope": "user"}), ("save_note", {"content": rule})])
    with Scripted(both, then="Fine.") as server:
        run(tmp_path, EXAMPLES / "scopes.sh", *server.options("openai-chat"))
    shop, blog = server.requests[2:]
    assert liking in shop.system and rule in shop.system
    assert liking in blog.system and rule not in blog.system + blog.text


def test_a_loop_of_ones_own(tmp_path, memory):
    with Scripted(call("save_note", content="The user uses vim."), "Noted.") as server:
        script = EXAMPLES / "own_loop.py"
        done = run(tmp_path, sys.executable, script, "I use vim.", ANTHROPIC_BASE_URL=server.url("anthropic"))
    [note] = memory.notes()
    assert (done.stdout, note.text) == ("Noted.\n", "The user uses vim.")
    assert note.id in server.requests[1].results[0]
    assert len(memory.turns(note.session)) == 4
