import subprocess
import sys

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
