"""Read recorded conversations."""

from typing import Any

import click

from byheart.cli import output, views
from byheart.cli.base import Group, Run, TextCommand, command
from byheart.cli.output import Styled
from byheart.common.times import day
from byheart.core import history


@command("list")
def list_sessions(run: Run) -> None:
    """List sessions, the latest first.

    These are the sessions of the open project, and those of none.

    Examples:
      byheart sessions list
    """
    found = run.memory.sessions()
    if run.json:
        return output.as_json(found)
    for session in found:
        about = views.details(
            day(session.updated),
            output.count(session.turns, "turn"),
            session.project and f"project {session.project}",
            "read outside content" * session.outside,
        )
        output.say(Styled(session.id, "id"))
        output.entry("", views.brief(session.title) or "(untitled)", about)
    return output.hint(f"{output.count(len(found), 'session')}." if found else "No sessions.")


@command()
@click.argument("session")
def show(run: Run, session: str) -> None:
    """Show a session, turn by turn.

    Examples:
      byheart sessions show SESSION
    """
    turns = run.memory.turns(session)
    if run.json:
        output.as_json(turns)
        return
    for turn in turns:
        if turn.id.startswith(history.OWN):
            output.say(Styled(f"#{turn.position} ", "id"), Styled("kept for resuming; --json shows it", "dim"))
            output.say()
            continue
        about = views.details(day(turn.at), views.origin_mark(turn.origin))
        output.say(
            Styled(f"#{turn.position} ", "id"), Styled(turn.name or turn.role, "bold"), Styled(f"  {about}", "dim")
        )
        output.entry("", turn.text or "(no text; --json shows its content)")
        output.say()


@command(cls=TextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=int, default=10, show_default=True, metavar="N", help="The most turns to show.")
@click.option("--since", metavar="WHEN", help="Only from this time on, such as 2026-03-01.")
@click.option("--until", metavar="WHEN", help="Only up to and including this time.")
def search(run: Run, query: tuple[str, ...], **filters: Any) -> None:
    """Find turns by their words and their meaning.

    Examples:
      byheart sessions search "why did the deploy fail?" --since 2026-03-01
    """
    hits = run.memory.recall(" ".join(query), kind="turn", **filters)
    if run.json:
        return output.as_json(hits)
    return views.hits(hits, run.memory.project)


@click.group(cls=Group, commands=[list_sessions, show, search], invoke_without_command=True)
@click.pass_context
def sessions(ctx: click.Context) -> None:
    """List, show and search recorded conversations.

    Examples:
      byheart sessions
      byheart sessions show SESSION
      byheart sessions search "why did the deploy fail?"
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_sessions)
