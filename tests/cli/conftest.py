import io
import json
import shlex
import sys
from typing import NamedTuple

import pytest

from byheart.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Stdin(io.TextIOWrapper):
    terminal = False

    def isatty(self):
        return self.terminal


class Cli:
    """Runs byheart in this process."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def run(self, *args, stdin=b"", terminal=False):
        stream = Stdin(io.BytesIO(stdin))
        stream.terminal = terminal
        self._monkeypatch.setattr(sys, "stdin", stream)
        return Result(main([str(arg) for arg in args]), *self._capsys.readouterr())

    def __call__(self, *args, **options):
        result = self.run(*args, **options)
        assert (result.code, result.err) == (0, "")
        return result.out

    def json(self, *args, **options):
        return json.loads(self("--json", *args, **options))

    def fails(self, *args, code=1, **options):
        result = self.run(*args, **options)
        assert (result.code, result.out) == (code, "")
        [line] = result.err.splitlines()
        assert line.startswith("error: ")
        return line

    def save(self, *args):
        return self.json("remember", *args)["note"]["id"]

    def texts(self, *args):
        return [item["text"] for item in self.json(*args)]


@pytest.fixture(autouse=True)
def _outside_any_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("VISUAL", "EDITOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def cli(capsys, monkeypatch):
    return Cli(capsys, monkeypatch)


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Sets $VISUAL to a program that rewrites its file as a Python expression of `text`."""

    def use(expression):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import pathlib, sys\nf = pathlib.Path(sys.argv[1])\ntext = f.read_text()\nf.write_text({expression})"
        )
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, str(script)]))

    return use
