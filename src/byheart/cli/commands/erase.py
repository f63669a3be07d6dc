"""Remove things for good."""

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.errors import InvalidInputError
from byheart.records import Erased


@command()
@click.argument("id", required=False)
@click.option("--session", metavar="SESSION", help="Erase this session instead of a note.")
@click.option("--all", "everything", is_flag=True, help="Erase every note, session and project of the user.")
@click.option("--everywhere", is_flag=True, help="Also erase the notes, and the words in turns, that say the same.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase(run: Run, id: str | None, session: str | None, everything: bool, everywhere: bool, yes: bool) -> None:
    """Remove every byte of a note, a session or the user.

    Unlike forget, this cannot be undone. Backups and exports that you made are not touched.

    Examples:
      byheart erase ID
      byheart erase --session SESSION
      byheart erase --all --user ana --yes
    """
    if [id is not None, session is not None, everything].count(True) != 1 or (everywhere and id is None):
        raise click.UsageError("Give one note's ID, or --session, or --all. Only an ID goes with --everywhere.")
    if not yes and not run.at_terminal:
        raise InvalidInputError("Erasing cannot be undone. Run this in a terminal, or add --yes.")
    if id is not None:
        erased = _note(run, id, everywhere, yes)
    elif session is not None:
        if not yes:
            _confirm(f"Erase session {session} and its {output.count(len(run.memory.turns(session)), 'turn')}")
        erased = run.memory.erase_session(session)
    else:
        return _everything(run, yes)
    if run.json:
        return output.as_json(erased)
    output.say(Styled("Erased", "good"), f" {', '.join(erased.ids) or session}.")
    return _left(erased, "Still there, saved in that session:" if session else "Still there, saying the same:")


def _everything(run: Run, yes: bool) -> None:
    if not yes:
        _confirm(f"Erase all the memory of {run.whose}")
    empty = run.holds_nothing()
    run.memory.erase_all()
    if empty:
        output.warn(f"There were no notes or sessions of {run.whose}. Check --user and --home.")
    if run.json:
        output.as_json(Erased((), (), ()))
    elif not empty:
        output.say(Styled("Erased", "good"), f" everything of {run.whose}.")


def _note(run: Run, id: str, everywhere: bool, yes: bool) -> Erased:
    if not yes:
        if not run.json:
            for version in run.memory.versions(id):
                views.note(version)
        _confirm("Erase this note and its versions")
        same = run.memory.erase(id, dry_run=True)
        if (same.notes or same.turns) and not everywhere and not run.json:
            _left(same, "These say the same:")
            everywhere = click.confirm("Erase those notes, and those words from the turns, too?", err=True)
    return run.memory.erase(id, everywhere=everywhere)


def _confirm(what: str) -> None:
    if not click.confirm(f"{output.safe(what)}, for good?", err=True):
        raise click.ClickException("Nothing was erased.")


def _left(erased: Erased, title: str) -> None:
    if erased.notes or erased.turns:
        output.say(Styled(title, "warn"))
    for note in erased.notes:
        views.note(note)
    for turn in erased.turns:
        output.entry("turn", views.brief(turn.text), f"session {turn.session} #{turn.position}")
