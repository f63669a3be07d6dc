"""Take in another program's memory, or byheart's own export."""

from collections import Counter
from pathlib import Path

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command, scope_option
from byheart.cli.output import Styled
from byheart.records import Scope
from byheart.transfer import Report

_SHOWN = 10


@command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@scope_option("Where the notes go.  [default: the open project, else user]")
@click.option("--dry-run", is_flag=True, help="Show what would be taken, and change nothing.")
def import_(run: Run, path: Path, scope: Scope | None, dry_run: bool) -> int:
    """Import notes or sessions from a file or a folder.

    The format is recognised from the content. Importing twice adds nothing, and byheart undo takes an import back.
    It fails if everything had to be skipped.

    Examples:
      byheart import AGENTS.md --dry-run
      byheart import memory.json --scope user
    """
    from byheart import formats

    reading = formats.read(path)
    with output.progress("Texts embedded") as progress:
        report = run.memory.adopt(reading.items, scope=scope, dry_run=dry_run, progress=progress)
    if run.json:
        skipped = [skipped._asdict() for skipped in report.skipped]
        output.as_json({"format": reading.format, "dry_run": dry_run, **vars(report), "skipped": skipped})
    else:
        output.say(f"Read {path} as {reading.format}.")
        _show(report, dry_run)
    if report.skipped and not (report.notes or report.turns or report.known):
        output.error("Nothing could be imported. The report gives the reason for each item.")
        return 1
    return 0


def _show(report: Report, dry_run: bool) -> None:
    verb = Styled("Would import" if dry_run else "Imported", "good")
    for project, number in Counter(note.project for note in report.notes).items():
        output.say(verb, f" {output.count(number, 'note')} into {views.scope_name(project)}.")
    shown = report.notes if dry_run else report.notes[:_SHOWN]
    for note in shown:  # the ids of a dry run mean nothing
        output.entry(" -" if dry_run else note.id, views.brief(note.text), note.topic or "")
    if len(report.notes) > len(shown):
        output.hint(f"And {len(report.notes) - len(shown):,} more: see byheart list.")
    if report.turns:
        output.say(
            verb, f" {output.count(report.turns.total(), 'turn')} in {output.count(len(report.turns), 'session')}."
        )
    if not report.notes and not report.turns:
        output.say("Nothing new to import.")
    if report.known:
        output.say(f"Already there: {report.known:,}.")
    for skipped in report.skipped:
        output.say(Styled("Skipped", "warn"), f" {skipped.where}: {skipped.reason}")
    views.waiting(sum(note.status == "held" or note.origin == "external" for note in report.notes) * (not dry_run))
    if dry_run:
        output.hint("This was a dry run: nothing was changed.")
    elif report.change and (report.notes or report.turns):
        output.hint(f"To take this back: byheart undo {report.change}")
