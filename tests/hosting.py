"""Stand in for a host: run the command, start the MCP server, and keep a transcript as Claude Code does."""

import io
import json
import os
import subprocess
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from byheart.cli import main

BYHEART = [sys.executable, "-P", "-m", "byheart"]


class Result(NamedTuple):
    code: int
    out: str
    err: str


def byheart(*arguments, stdin=b""):
    """Run the command in this process."""
    with (
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        return Result(main([str(argument) for argument in arguments]), out.getvalue(), err.getvalue())


def repository(path):
    subprocess.run(["git", "init", "-q", path], check=True)
    return path


def npm_install(folder, package):
    command = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
    subprocess.run([*command, package], check=True, capture_output=True, env=os.environ | _QUIET_NPM)
    return folder / "node_modules"


_QUIET_NPM = {"npm_config_update_notifier": "false"}


class Session:
    """One session of Claude Code, in the shapes that version 2.1 writes and sends."""

    def __init__(self, folder, *options):
        self.folder, self.options, self.id = folder, options, str(uuid.uuid4())
        self.transcript = folder.parent / f"{self.id}.jsonl"

    def event(self, **fields):
        known = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        return json.dumps(known | fields).encode()

    def hook(self, name, **fields):
        result = byheart("hook", name, *self.options, stdin=self.event(**fields))
        assert result.code == 0
        return json.loads(result.out or "{}")

    def context(self, name, **fields):
        """What a hook gives the model, which also lands in the transcript."""
        answer = self.hook(name, **fields)
        assert "failed" not in answer.get("systemMessage", "")
        if text := answer.get("hookSpecificOutput", {}).get("additionalContext", ""):
            self.attach(type="hook_additional_context", content=[text])
        return text

    def start(self, source="startup"):
        return self.context("start", source=source)

    def prompt(self, text):
        context = self.context("prompt", prompt=text)
        self.say("user", text)
        return context

    def write(self, **row):
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps({"uuid": str(uuid.uuid4()), "timestamp": "2026-03-01T10:00:00.000Z"} | row), file=file)

    def say(self, role, content, **flags):
        self.write(type=role, message={"role": role, "content": content}, **flags)

    def attach(self, **attachment):
        self.write(type="attachment", attachment=attachment)

    def ask(self, tool, arguments, id=None):
        id = id or f"toolu_{uuid.uuid4().hex}"
        self.say("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}])
        return id

    def answer(self, id, text):
        self.say("user", [{"type": "tool_result", "tool_use_id": id, "content": text}])

    def use(self, tool, arguments, result):
        self.answer(self.ask(tool, arguments), result)

    def compact(self):
        self.say("user", "This session is being continued from a previous conversation.", isCompactSummary=True)
        return self.start("compact")
