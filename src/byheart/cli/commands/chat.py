"""Talk to the agent."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from byheart.agent import Agent, load_model
from byheart.agent.budget import DEFAULT_TOKENS, FEWEST_TOKENS
from byheart.agent.conversation import latest_session
from byheart.agent.loop import DEFAULT_STEPS
from byheart.cli import output, views
from byheart.cli.base import Run, TextCommand, command, model_options, text_of, working_folder
from byheart.cli.commands.review import one_by_one
from byheart.cli.trace import Trace
from byheart.common.home import local_folder
from byheart.errors import ByheartError
from byheart.memory import Memory

_HELP = {
    "/help": "Show this.",
    "/memory": "List the notes.",
    "/compact": "Summarise the conversation so far, to make room.",
    "/exit": "End the chat. So does Ctrl-D, while Ctrl-C stops an answer.",
}


@dataclass(frozen=True)
class _Options:
    model: str | None
    base_url: str | None
    docs: Path | None
    resume: str | None
    latest: bool
    no_memory: bool
    context_tokens: int
    max_steps: int
    quiet: bool


def _agent_options(function: Callable[..., Any]) -> Callable[..., Any]:
    folder = click.Path(exists=True, file_okay=False, path_type=Path)

    def number(name: str, least: int, default: int, help: str) -> Any:
        return click.option(
            name, type=click.IntRange(least), default=default, show_default=True, metavar="N", help=help
        )

    options = [
        model_options,
        click.option("--docs", type=folder, metavar="FOLDER", help="Text and Markdown files for the agent to search."),
        click.option("--resume", metavar="SESSION", help="Go on with this session."),
        click.option("--continue", "latest", is_flag=True, help="Go on with the agent's latest session."),
        click.option("--no-memory", is_flag=True, help="Read no notes, and record nothing."),
        number("--context-tokens", FEWEST_TOKENS, DEFAULT_TOKENS, "The most for a request and its reply."),
        number("--max-steps", 1, DEFAULT_STEPS, "The most replies from the model for one message."),
        click.option("--quiet", is_flag=True, help="Hide the trace and the token counts."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@command(cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
@_agent_options
def ask(run: Run, text: tuple[str, ...], **given: Any) -> None:
    """Ask the agent one thing.

    A lone dash reads the message from standard input.

    Examples:
      byheart ask "Remember that I prefer summaries under 100 words."
      byheart ask "Look up how Rust manages memory" --docs notes/
      byheart ask "And Python?" --continue
    """
    options, message = _Options(**given), text_of(text)
    trace = Trace(quiet=options.quiet, json=run.json)
    with _agent(run, options, trace) as agent:
        try:
            trace.answer(agent.ask(message))
        except (ByheartError, KeyboardInterrupt):
            trace.end_line()
            _say_how_to_resume(run, agent, trace)
            raise
    if agent.session:
        _mention_waiting(run.memory, trace)


@command()
@_agent_options
def chat(run: Run, **given: Any) -> int:
    """Talk with the agent.

    Type /help for the chat's commands. At the end, you are asked about the findings that it saved.

    Examples:
      byheart chat
      byheart chat --continue
      byheart chat --model openai-chat:qwen3 --base-url http://localhost:11434/v1
    """
    options = _Options(**given)
    trace = Trace(quiet=options.quiet, json=run.json)
    with _agent(run, options, trace) as agent:
        trace.remark(views.details(agent.model.name, agent.session or "no memory", "/help for commands"))
        failed = _converse(run, agent, trace)
    if agent.session:
        _say_how_to_resume(run, agent, trace)
        mine = [item for item in run.memory.review() if item.note.session == agent.session and not item.twin]
        if run.at_terminal and not run.json:
            one_by_one(run, mine)
        _mention_waiting(run.memory, trace)
    return int(failed and not run.at_terminal)


def _converse(run: Run, agent: Agent, trace: Trace) -> bool:
    """Answer each line until the last. Returns whether any failed."""
    failed = False
    if run.at_terminal:
        with suppress(ImportError):  # Windows edits lines without it
            import_module("readline").parse_and_bind("set enable-bracketed-paste on")  # so a paste is one message
    while True:
        try:
            line = input("> " if run.at_terminal and not run.json else "").strip().removeprefix("\ufeff")
            if line == "/exit":
                return failed
            if line:
                _respond(run, agent, trace, line)
        except EOFError:
            click.echo(err=True, nl=run.at_terminal)
            return failed
        except KeyboardInterrupt:
            if not run.at_terminal:
                raise
            trace.end_line()
            output.say(" Stopped. /exit ends the chat.", err=True)
        except ByheartError as error:
            trace.end_line()
            output.error(str(error))
            failed = True


def _respond(run: Run, agent: Agent, trace: Trace, line: str) -> None:
    if line == "/memory":
        notes = run.memory.notes() if agent.session else []
        for note in notes:
            views.note(note)
        output.hint(f"{output.count(len(notes), 'note')}." if agent.session else "Memory is off.")
    elif line == "/compact":
        if not agent.compact():
            output.hint("There is nothing to summarise yet.")
    elif line.startswith("/") and line[1:].isalpha():  # /help, or a slip; a path goes to the model
        for name, about in _HELP.items():
            output.entry(name.ljust(8), about)
    else:
        trace.answer(agent.ask(line))


def _agent(run: Run, options: _Options, trace: Trace) -> Agent:
    from byheart.agent.docs import docs_tool
    from byheart.agent.files import file_tools

    if sum([options.resume is not None, options.latest, options.no_memory]) > 1:
        raise click.UsageError("Give only one of --resume, --continue and --no-memory.")
    model = load_model(options.model, options.base_url)
    memory = None if options.no_memory else run.memory
    home, here = local_folder(run.home), working_folder()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    tools = file_tools(root, home, _confirm if run.at_terminal else None)
    return Agent(
        model,
        memory=memory,
        session=_session(memory, options) if memory else None,
        tools=[*tools, *([docs_tool(options.docs, memory, home)] if options.docs else [])],
        context_tokens=options.context_tokens,
        max_steps=options.max_steps,
        on_event=trace,
    )


def _session(memory: Memory, options: _Options) -> str | None:
    if options.resume is not None:
        memory.messages(options.resume)  # an unknown id is an error, and not a new session
    elif options.latest:
        return latest_session(memory)
    return options.resume


def _confirm(question: str) -> bool:
    with suppress(ImportError, OSError):  # what was typed before the question is no answer to it
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    click.echo(f"{output.safe(question)} [y/N] ", err=True, nl=False)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say_how_to_resume(run: Run, agent: Agent, trace: Trace) -> None:
    if agent.session and any(session.id == agent.session for session in run.memory.sessions()):
        trace.remark(f"To go on, pass --resume {agent.session}")


def _mention_waiting(memory: Memory, trace: Trace) -> None:
    if waiting := memory.waiting():
        trace.remark(f"{output.count(waiting, 'note')} to approve or drop: run `byheart review`.")
