"""Reverse a change."""

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.common.times import day
from byheart.records import Change


@command()
@click.argument("change", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="Show the latest changes, and undo nothing.")
@click.option("--limit", type=int, default=20, show_default=True, metavar="N", help="The most changes to list.")
def undo(run: Run, change: int | None, listing: bool, limit: int) -> None:
    """Reverse a save, a hand edit or an import.

    With no CHANGE it reverses the last, so running it again walks further back.

    Examples:
      byheart undo
      byheart undo --list
      byheart undo 42
    """
    if listing and change is not None:
        raise click.UsageError("Give a change to undo, or --list, but not both.")
    if listing:
        _list(run, limit)
    elif run.json:
        output.as_json(run.memory.undo(change))
    else:
        undone = run.memory.undo(change)
        output.say(Styled("Undid", "good"), f" change {undone.id}.")
        _show(undone)


def _list(run: Run, limit: int) -> None:
    changes = run.memory.changes(limit=limit)
    if run.json:
        output.as_json(changes)
    elif not changes:
        output.say("No changes.")
    else:
        for change in changes:
            _show(change, width=len(str(changes[0].id)))


def _show(change: Change, width: int = 0) -> None:
    sizes = [output.count(number, noun) for number, noun in ((change.notes, "note"), (change.turns, "turn")) if number]
    summary = f"{change.kind}: {views.brief(change.summary, 90)}" if change.summary else change.kind
    output.entry(str(change.id).rjust(width), summary, views.details(day(change.at), *sizes, "undone" * change.undone))
