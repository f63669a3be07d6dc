"""List notes, and change one by its id."""

from itertools import groupby
from typing import Any, get_args

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command, scope_option
from byheart.cli.output import Styled
from byheart.records import Note, Scope, Status


@command("list")
@scope_option("Only this scope.")
@click.option("--topic", help="Only this topic.")
@click.option(
    "--status",
    type=click.Choice([*get_args(Status), "any"]),
    default="active",
    metavar="STATUS",
    help=f"One of {', '.join(get_args(Status))} or any.  [default: active]",
)
def list_notes(run: Run, scope: Scope | None, topic: str | None, status: Any) -> None:
    """List notes by scope and topic.

    Examples:
      byheart list
      byheart list --scope project --topic build
      byheart list --status forgotten
    """
    notes = run.memory.notes(scope=scope, topic=topic, status=None if status == "any" else status)
    if run.json:
        return output.as_json(notes)
    for (project, heading), group in groupby(sorted(notes, key=_place), _place):
        output.say(Styled(views.details(f"Project {project}" if project else "User", heading), "bold"))
        for note in group:
            views.note(note, placed=False)
        output.say()
    output.hint(f"{output.count(len(notes), 'note')}." if notes else "No notes.")
    return views.waiting(run.memory.waiting())


def _place(note: Note) -> tuple[str, str]:
    return note.project or "", note.topic or ""


@command()
@click.argument("id")
@click.option("--topic", help='Its new topic, or "" for none.')
@click.option("--tag", "tags", multiple=True, help='Its new tags: repeat for more, or give "" for none.')
@scope_option("Move it to this scope.")
@click.option("--pin/--unpin", "pinned", default=None, help="Whether it is loaded first in every session.")
@click.option("--expires", metavar="WHEN", help='When it stops being true, or "" for never.')
def update(run: Run, id: str, **options: Any) -> None:
    """Change a note's topic, tags, scope, pin or expiry.

    To change its text, use byheart edit.

    Examples:
      byheart update ID --pin --topic health
      byheart update ID --scope project --expires ""
    """
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if not given:
        raise click.UsageError("Say what to change, such as --topic or --pin.")
    if given.get("expires") == "":
        given["expires"] = None
    _show(run, "Updated", run.memory.update(id, **given))


@command()
@click.argument("id")
def versions(run: Run, id: str) -> None:
    """Show every version of a note, oldest first.

    Examples:
      byheart versions ID
    """
    notes = run.memory.versions(id)
    if run.json:
        output.as_json(notes)
    else:
        for note in notes:
            views.note(note)


@command()
@click.argument("id")
def forget(run: Run, id: str) -> None:
    """Stop loading and recalling a note.

    It is kept as a version, and byheart unforget brings it back.

    Examples:
      byheart forget ID
    """
    _show(run, "Forgotten", run.memory.forget(id))


@command()
@click.argument("id")
def unforget(run: Run, id: str) -> None:
    """Bring back a forgotten or expired note.

    To find its id, use byheart list --status forgotten.

    Examples:
      byheart unforget ID
    """
    _show(run, "Active again", run.memory.unforget(id))


def _show(run: Run, verb: str, note: Note) -> None:
    if run.json:
        output.as_json(note)
    else:
        output.say(Styled(verb, "good"), f" in {views.scope_name(note.project)}.")
        views.note(note)
