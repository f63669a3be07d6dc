"""Decide on held notes, findings and likely duplicates."""

from dataclasses import replace
from typing import get_args

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command
from byheart.cli.commands.edit import in_editor
from byheart.cli.output import Styled
from byheart.records import Note, Pending, PendingKind

_TITLES = {"held": "Held note", "finding": "Finding", "duplicate": "Likely duplicate"}
_WITHHELD = "(shown only in a terminal)"


@command()
@click.option("--kind", type=click.Choice(get_args(PendingKind)), help="Only this kind.")
@click.option("--list", "listing", is_flag=True, help="Show what waits, and ask nothing.")
@click.option("--approve", metavar="ID", multiple=True, help="Approve this note, or `all`. Repeat for more.")
@click.option("--drop", metavar="ID", multiple=True, help="Forget this note, or `all`. Repeat for more.")
def review(run: Run, kind: str | None, listing: bool, approve: tuple[str, ...], drop: tuple[str, ...]) -> None:
    """Approve, edit or drop the notes that wait for you.

    An approved note becomes yours, and is loaded into sessions. Deciding needs a terminal. Likely duplicates
    are often different facts, so `all` takes them in only with --kind duplicate.

    Examples:
      byheart review
      byheart review --list
      byheart review --approve ID --drop all
    """
    waiting = [item for item in run.memory.review() if kind in (None, item.kind)]
    if approve or drop:
        run.require_terminal("Approving and dropping")
        _in_bulk(run, [item.note.id for item in waiting if kind or item.kind != "duplicate"], approve, drop)
    elif run.json:
        output.as_json([_as_shown(run, item) for item in waiting])
    elif listing or not run.at_terminal or not waiting:
        for item in waiting:
            _show(_as_shown(run, item))
        output.hint(f"{len(waiting):,} to review." if waiting else "Nothing to review.")
    else:
        one_by_one(run, waiting)


def _in_bulk(run: Run, waiting: list[str], approve: tuple[str, ...], drop: tuple[str, ...]) -> None:
    if set(approve) & set(drop):
        raise click.UsageError("A note cannot be both approved and dropped.")
    named = [run.memory.get(id).id for id in approve + drop if id != "all"]  # a typo stops it before it starts
    rest = [id for id in waiting if id not in named]

    def chosen(ids: tuple[str, ...]) -> list[str]:
        return [each for id in ids for each in (rest if id == "all" else [id])]

    approved, dropped = list(map(run.memory.approve, chosen(approve))), list(map(run.memory.forget, chosen(drop)))
    if run.json:
        output.as_json({"approved": approved, "dropped": dropped})
    else:
        output.say(f"Approved {output.count(len(approved), 'note')}, and dropped {len(dropped):,}.")


def one_by_one(run: Run, waiting: list[Pending]) -> None:
    for number, item in enumerate(waiting, 1):
        _show(item, f"{number} of {len(waiting)} · ")
        first = f"Both stay unless you drop {item.note.id}: [a]pprove it" if item.twin else "[a]pprove"
        choices = click.Choice(list("aedsq"), case_sensitive=False)
        answer = click.prompt(f"{first}, [e]dit, [d]rop, [s]kip or [q]uit", "s", type=choices, show_choices=False)
        if answer == "q":
            return
        if answer in "aed":
            done = {"a": "Approved", "e": "Saved as yours", "d": "Dropped"}[answer]
            output.say(Styled(done, "good"), f": {_decide(run, item.note, answer).id}.")
        output.say()


def _decide(run: Run, note: Note, answer: str) -> Note:
    if answer == "e":
        note = in_editor(run, note.text, lambda text: run.memory.remember(text, replaces=note.id)).note
    return run.memory.forget(note.id) if answer == "d" else run.memory.approve(note.id)


def _as_shown(run: Run, item: Pending) -> Pending:
    """Without a terminal the reader may be a model, which must not see a held note."""
    if run.at_terminal or item.kind != "held":
        return item
    return replace(item, note=replace(item.note, text=_WITHHELD, topic=None, tags=()), source=None)


def _show(item: Pending, prefix: str = "") -> None:
    output.say(Styled(prefix + _TITLES[item.kind], "bold"), Styled(f": {item.reason}", "dim"))
    for note in filter(None, (item.note, item.twin)):
        views.note(note)
    if turn := item.source:
        place = views.details(turn.name or turn.role, f"session {turn.session} #{turn.position}")
        output.entry("source".ljust(len(item.note.id)), views.brief(turn.text, 400), place, style="dim")
    elif item.note.session:
        output.hint(f"From session {item.note.session}, which was not recorded.")
    output.say()
