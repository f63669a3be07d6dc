import os
import subprocess
import sys

import pytest
import scripted
from scripted import Fail, Say, Scripted

from byheart.common.messages import INTERRUPTED

API = "openai-chat"
WRITE = Say(calls=[("write_file", {"path": "plan.txt", "content": "Ship it."})])


def test_no_memory_makes_no_home_and_nobody_allows_no_write(cli, home, tmp_path):
    (tmp_path / "tea.md").write_text("Green tea steeps for two minutes.")
    with Scripted(WRITE, Say(calls=[("lookup_info", {"query": "tea"})]), "Done.") as server:
        answer = cli.json("ask", "Go.", "--no-memory", "--quiet", "--docs", tmp_path, *server.options(API))
    assert (answer["text"], answer["session"], answer["steps"]) == ("Done.", None, 3)
    assert "save_note" not in server.requests[0].tools and "two minutes" in server.requests[2].results[1]
    assert not home.exists() and not (tmp_path / "plan.txt").exists()


def test_continue_takes_the_agents_own_session(cli, memory):
    with Scripted(Fail(401), "Fine.") as server:
        assert "no session here" in cli.fails("ask", "Hi.", "--continue", *server.options(API))
        assert "no session with that id" in cli.fails("ask", "Hi.", "--resume", "typo", *server.options(API))
        failed = cli.run("ask", "First.", "--project", "shop", *server.options(API))
        assert failed.code == 1 and "--resume" in failed.err
        memory.record("imported", [{"role": "user", "content": "Something else."}])
        cli("ask", "Second.", "--continue", "--project", "shop", "--quiet", *server.options(API))
    assert [message["content"] for message in server.requests[-1].messages] == ["First.", "Second."]


def test_a_chat_survives_a_fault_and_ends_by_offering_its_findings(cli, memory, tmp_path):
    finding = Say(calls=[("save_note", {"content": "The plan is to ship."})])
    typed = b"/help\nHello.\nWrite it.\ny\n/compact\n/memory\n/exit\na\n"
    with Scripted(Fail(401), WRITE, finding, "Written.", "A summary.") as server:
        code, out, err = cli.run("chat", *server.options(API), stdin=typed, terminal=True)
    assert code == 0 and "Check the API key" in err and "A summary now stands" in err
    assert "/compact" in out and "1 note." in out and "Approved" in out
    assert (tmp_path / "plan.txt").read_text() == "Ship it."
    assert [note.origin for note in memory.notes()] == ["person"]


HANGS = """
import sys, time
from byheart import Memory
from byheart.agent import Agent, load_model

def deploy() -> str:
    print(flush=True)
    time.sleep(60)

Agent(load_model("openai-chat:scripted", sys.argv[1]), memory=Memory(), session="s", tools=[deploy]).ask("Deploy.")
"""


def test_a_running_session_is_refused_and_a_killed_one_resumes(cli):
    with Scripted(Say(calls=[("deploy", {})]), "It may have run.") as server:
        resume = ("ask", "Well?", "--resume", "s", "--quiet", *server.options(API))
        with subprocess.Popen([sys.executable, "-c", HANGS, server.url(API)], stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout.readline()
                assert "session" in cli.fails(*resume)
            finally:
                process.kill()
        assert cli(*resume) == "It may have run.\n"
    assert server.requests[1].results == [INTERRUPTED]


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")
def test_what_is_typed_ahead_does_not_allow_a_write(tmp_path):
    keyboard, terminal = os.openpty()

    def typing_ahead(request):
        os.write(keyboard, b"yes\n")
        return WRITE

    with Scripted(typing_ahead, "Not written.") as server:
        command = [sys.executable, "-m", "byheart", "ask", "Go.", "--quiet", *server.options(API)]
        with subprocess.Popen(command, stdin=terminal, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            assert b"]" in iter(lambda: process.stderr.read(1), b"")  # which ends the question
            os.write(keyboard, b"n\n")
    os.close(keyboard), os.close(terminal)
    assert process.returncode == 0 and not (tmp_path / "plan.txt").exists()


def test_a_server_that_numbers_no_call_and_ends_without_a_delta(cli, memory, monkeypatch):
    def careless(*arguments):
        for event in scripted._chat(*arguments):
            for choice in event["choices"]:
                for call in choice["delta"].get("tool_calls", ()):
                    call["index"] = 0
                if not choice["delta"]:
                    del choice["delta"]
            yield event

    monkeypatch.setitem(scripted._EVENTS, API, careless)
    with Scripted(Say(calls=[("save_note", {"content": text}) for text in ("Tea.", "Chess.")]), "Done.") as server:
        cli("ask", "Go.", "--quiet", *server.options(API))
    assert sorted(note.text for note in memory.notes()) == ["Chess.", "Tea."]


def test_a_base_url_with_no_valid_port(cli):
    assert "base URL" in cli.fails("ask", "Go.", "--model", "openai-chat:x", "--base-url", "http://127.0.0.1:abc/v1")
