"""Save a note."""

from typing import Any

import click

from byheart.cli import output, views
from byheart.cli.base import Run, TextCommand, command, scope_option, text_of


@command(cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
@scope_option("Where it holds: everywhere, or in this project.  [default: user]")
@click.option("--topic", help="The heading it goes under.")
@click.option("--tag", "tags", multiple=True, help="A tag. Repeat for more.")
@click.option("--replaces", metavar="ID", multiple=True, help="A note that this one supersedes. Repeat for more.")
@click.option("--pin", "pinned", is_flag=True, help="Load it first in every session.")
@click.option("--at", metavar="WHEN", help="When it was said, such as 2026-03-01.  [default: now]")
@click.option("--expires", metavar="WHEN", help="When it stops being true.")
@click.option("--not-a-secret", is_flag=True, help="Save text that was mistaken for a secret. Needs a terminal.")
def remember(run: Run, text: tuple[str, ...], **options: Any) -> None:
    """Save a note.

    A TEXT of - is read from standard input. Without a terminal, the note is marked as an agent's.

    Examples:
      byheart remember "The user is allergic to peanuts."
      byheart remember "Tests run with pnpm test." --scope project --topic build
      byheart remember "The user lives in Lisbon." --replaces ID
    """
    if options["not_a_secret"]:
        run.require_terminal("--not-a-secret")
    saved = run.memory.remember(text_of(text), origin=run.origin, **options)
    if run.json:
        return output.as_json(saved)
    return views.saved(saved, options["replaces"])
