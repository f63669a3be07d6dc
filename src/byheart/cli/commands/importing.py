"""Take in another program's memory, or byheart's own export."""

from collections import Counter
from pathlib import Path

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command, scope_option
from byheart.cli.output import Styled
from byheart.records import Scope
from byheart.upkeep.transfer import Report

_SHOWN = 10
_INTERRUPTED = 130


@command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@scope_option("Where it all goes.  [default: notes to the open project, else user; sessions to where they began]")
@click.option("--from-user", metavar="NAME", help="Whose memories to take, from a file that holds several users'.")
@click.option("--dry-run", is_flag=True, help="Show what would be taken, and change nothing.")
def import_(run: Run, path: Path, scope: Scope | None, from_user: str | None, dry_run: bool) -> int:
    """Import notes or sessions from a file or a folder.

    It takes Markdown, JSON, the MCP memory server's graph, mem0's get_all output, Claude Code's memory and
    transcripts, and the exports of ChatGPT, Claude and byheart. The format is recognised from the content.

    Importing twice adds nothing, so an interrupted import carries on, and byheart undo takes an import back.
    It fails if everything had to be skipped.

    Examples:
      byheart import AGENTS.md --dry-run
      byheart import memory.json --scope user
      byheart import chatgpt-export.zip
      byheart import ~/.claude/projects
      byheart import mem0.json --from-user ann
    """
    from byheart import formats

    with output.progress("Notes and turns checked") as progress:
        reading = formats.read(path, from_user=from_user, progress=progress)
    try:
        with output.progress(f"Notes and turns {'tried' if dry_run else 'imported'}", reading.total) as progress:
            report = run.memory.adopt(reading.items, scope=scope, dry_run=dry_run, progress=progress)
    except KeyboardInterrupt:
        kept = "Nothing was changed." if dry_run else "What was imported is kept. Run the command again to carry on."
        output.error(f"Interrupted. {kept}")
        return _INTERRUPTED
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
    retired = Counter(note.project for note in report.notes if note.status not in ("active", "held"))
    for project, number in Counter(note.project for note in report.notes).items():
        history = f", {retired[project]:,} of them replaced, forgotten or expired" if retired[project] else ""
        output.say(verb, f" {output.count(number, 'note')} into {views.scope_name(project)}{history}.")
    shown = report.notes if dry_run else report.notes[:_SHOWN]
    for note in shown:  # the ids of a dry run mean nothing
        output.entry(" -" if dry_run else note.id, views.brief(note.text), note.topic or "")
    if len(report.notes) > len(shown):
        output.hint(f"And {len(report.notes) - len(shown):,} more: see byheart list.")
    for project, number in Counter(report.projects.values()).items():
        turns = sum(count for session, count in report.turns.items() if report.projects[session] == project)
        place = f"into project {project}" if project else "tied to no project, so recall finds them in every one"
        output.say(verb, f" {output.count(turns, 'turn')} in {output.count(number, 'session')}, {place}.")
    if not report.notes and not report.turns:
        output.say("Nothing new to import.")
    if report.known:
        output.say(f"Already there: {report.known:,}.")
    for skipped in report.skipped:
        output.say(Styled("Skipped", "warn"), f" {skipped.where}: {skipped.reason}")
    if not dry_run:
        views.waiting(sum(n.status == "held" or (n.status, n.origin) == ("active", "external") for n in report.notes))
    if dry_run:
        output.hint("This was a dry run: nothing was changed.")
    elif report.change and (report.notes or report.turns):
        output.hint(f"To take this back: byheart undo {report.change}")
