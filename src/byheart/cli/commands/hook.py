"""The command that Claude Code runs at its events."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import click

from byheart.cli import output
from byheart.cli.base import Command, Run, command
from byheart.errors import InvalidInputError
from byheart.integrations.hosts import failures
from byheart.integrations.hosts.hooks import EVENTS, Hooks, Reply
from byheart.integrations.hosts.scratch import Scratch
from byheart.integrations.hosts.transcript import Conversation
from byheart.memory import Memory

_FIELDS = ("session_id", "transcript_path", "cwd")
_NO_EVENT = "Standard input must be the JSON that Claude Code sends to a hook. To set hooks up, use byheart install."


class _NeverBlocking(Command):
    """Exit code 2, a usage error's, would make Claude Code refuse the person's prompt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise click.ClickException(f"{error.format_message()} Run byheart install claude-code again.") from None


@command(cls=_NeverBlocking)
@click.argument("name", metavar="EVENT", type=click.Choice(list(EVENTS)))
@click.option("--trust-project-files", is_flag=True, help="The repository's own files are not outside content.")
def hook(run: Run, name: str, trust_project_files: bool) -> None:
    """Answer one of Claude Code's hooks.

    Claude Code runs this; byheart install sets that up. EVENT is start, prompt, tool, stop or end. A failure never
    blocks the host, and byheart doctor shows it.

    Examples:
      byheart hook start < event.json
    """
    if run.at_terminal:
        raise InvalidInputError(_NO_EVENT)
    try:
        scratch = Scratch(run.home, run.user)
        with failures.watched(scratch, name):
            reply = _reply(run, scratch, name, trust_project_files)
    except Exception as error:  # whatever it was, the session goes on without memory, and the person hears of it
        reply = Reply(for_person=f"byheart's {EVENTS[name]} hook failed. {failures.reason(error)}")
    answer: dict[str, Any] = {"systemMessage": output.safe(reply.for_person)} if reply.for_person else {}
    if reply.for_model:
        answer["hookSpecificOutput"] = {"hookEventName": EVENTS[name], "additionalContext": reply.for_model}
    if answer:
        output.as_json(answer)


def _reply(run: Run, scratch: Scratch, name: str, trust_files: bool) -> Reply:
    event = _event()
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"]  # the server's root too; `cwd` follows the shell
    project = Path(folder) if run.project is None else run.project
    conversation = Conversation(event["session_id"], event["transcript_path"], folder, trust_files)
    hooks = Hooks(lambda: Memory(run.home, user=run.user, project=project), scratch, conversation)
    reply: Reply = getattr(hooks, name)(event)
    return reply


def _event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read())
    except ValueError:
        raise InvalidInputError(_NO_EVENT) from None
    if not isinstance(event, dict) or not all(isinstance(event.get(field), str) for field in _FIELDS):
        raise InvalidInputError(_NO_EVENT)
    return event
