import re
import sys

import pytest

from byheart import Memory
from byheart.cli import output

HOSTILE = "key \x1b]0;title\x07 \x9b2J \x08 \u202e"


@pytest.fixture
def screen(cli, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda self: True)
    monkeypatch.setenv("COLUMNS", "40")
    monkeypatch.setenv("NO_COLOR", "1")


def test_stored_text_cannot_drive_the_terminal(cli, screen):
    id = cli.json("remember", HOSTILE, "--topic", HOSTILE, "--tag", HOSTILE, terminal=True)["note"]["id"]
    with Memory() as memory:
        memory.record(HOSTILE, [{"role": "user", "name": HOSTILE, "content": HOSTILE + "\rover"}])
    commands = [["list"], ["recall", "key"], ["context"], ["versions", id], ["undo", "--list"], ["sessions"]]
    commands += [["sessions", "show", HOSTILE], ["export"], ["export", "--format", "markdown"], ["list", "--json"]]
    for command in [*commands, ["import", HOSTILE]]:
        printed = "".join(cli.run(*command)[1:])
        assert "key" in printed
        assert not re.search("[\x1b\x07\x9b\x08\r\u202e]", printed), command
    assert cli.texts("list") == [HOSTILE]


def test_a_terminal_gets_colour_and_lines_that_fit(cli, screen, monkeypatch):
    cli.save("word " * 30 + "北京" * 30)
    out = cli("list")
    assert (out.count("word"), out.count("京")) == (30, 30)
    assert max(len(line) + len(re.findall("[北京]", line)) for line in out.splitlines()) <= 40
    monkeypatch.delenv("NO_COLOR")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[36m" in cli("list")


def test_progress_appears_on_stderr_once_work_is_long(capsys, monkeypatch):
    now = 0
    monkeypatch.setattr(output.time, "monotonic", lambda: now)
    with output.progress("Done", 3000) as advance:
        advance(1000)
        now = 60
        advance(1000)
    assert capsys.readouterr() == ("", "Done: 2,000 of 3,000\n")
