"""What every command shares: the common options, the open memory, and help with examples."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import click

from byheart.common.drafts import MAX_NOTE
from byheart.common.items import Project
from byheart.core import DEFAULT_USER
from byheart.errors import InvalidInputError
from byheart.memory import Memory
from byheart.records import Origin, Scope

_MAX_STDIN = 1_000_000


@dataclass
class Run:
    """One run of a command, which receives this as its first argument."""

    home: str | None = None
    user: str = DEFAULT_USER
    project: str | None = None
    json: bool = False

    @cached_property
    def memory(self) -> Memory:
        memory = Memory(self.home, user=self.user, project=working_folder() if self.project is None else self.project)
        return click.get_current_context().find_root().with_resource(memory)

    @property
    def whose(self) -> str:
        return f"user {self.user} in {self.memory.home}"

    def holds_nothing(self) -> bool:
        """Opening a memory creates it, so this is all that a mistyped --user or --home looks like."""
        return all(isinstance(record, Project) for record in self.memory.dump())

    @property
    def at_terminal(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty()

    @property
    def origin(self) -> Origin:
        return "person" if self.at_terminal else "agent"

    def require_terminal(self, what: str) -> None:
        if not self.at_terminal:
            raise InvalidInputError(f"{what} is for a person to use. Run the command yourself, in a terminal.")


def working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise InvalidInputError("The working folder no longer exists. Change to another.") from None


def _keep(ctx: click.Context, option: click.Parameter, value: str | bool | None) -> None:
    run = ctx.ensure_object(Run)
    if value is not None and value is not False:  # absent after the command's name, it may have come before it
        setattr(run, str(option.name), value)


def _common_options() -> list[click.Option]:
    def option(name: str, help: str, **more: Any) -> click.Option:
        return click.Option([name], help=help, callback=_keep, expose_value=False, **more)

    return [
        option(
            "--home", "A folder or a postgresql:// URL.  [default: $BYHEART_HOME, else ~/.byheart]", metavar="PLACE"
        ),
        option("--user", "Whose memory to use.  [default: default]", metavar="NAME"),
        option("--project", "The project.  [default: the git repository you are in]", metavar="NAME"),
        option("--json", "Print JSON, for scripts.", is_flag=True),
    ]


class Command(click.Command):
    """Takes the common options, and shows the "Examples:" of its docstring last and unwrapped."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.help, _, examples = inspect.cleandoc(self.help or "").partition("\n\nExamples:\n")
        self.examples = [line.strip() for line in examples.splitlines()]
        self.params += _common_options()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Not a real short option, which click would also find inside a query such as "-rf the folder".
        return super().parse_args(ctx, ["--help"] if args == ["-h"] else args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in self.examples))


class Group(Command, click.Group):
    """A command with subcommands."""


class TextCommand(Command):
    """Its `query` or `text` argument may start with a dash, while a mistyped option is still an error."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption:
            ctx.ignore_unknown_options = True
            rest = super().parse_args(ctx, args)
            query, text = ctx.params.get("query", ()), ctx.params.get("text", ())
            if len(query) == 1 or (len(text) == 1 and text[0].startswith("-") and len(text[0].split()) > 1):
                return rest
            raise


def command(name: str | None = None, cls: type[Command] = Command) -> Callable[[Callable[..., Any]], Command]:
    """Make a command of a function that takes a `Run`. What it returns, if anything, is the exit code."""
    return lambda function: click.command(name, cls=cls)(click.pass_obj(function))


def scope_option(help: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option("--scope", type=click.Choice(get_args(Scope)), help=help)


def model_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command `model` and `base_url`, to pass to `load_model`."""
    about = "anthropic:NAME, openai:NAME or openai-chat:NAME.  [default: $BYHEART_MODEL, else by the API key found]"
    model = click.option("--model", metavar="API:NAME", help=about)
    url = click.option("--base-url", metavar="URL", help="A server of your own, such as Ollama, llama.cpp or vLLM.")
    return model(url(function))


def text_of(words: tuple[str, ...]) -> str:
    """The words as one text, where a lone dash stands for standard input."""
    if words != ("-",):
        return " ".join(words)
    data = sys.stdin.buffer.read(_MAX_STDIN + 1) if sys.stdin else b""
    if len(data) > _MAX_STDIN:
        raise InvalidInputError(f"A note holds at most {MAX_NOTE:,} characters. For a whole file, use byheart import.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInputError("Standard input is not UTF-8 text. Convert it to UTF-8.") from None
