"""Have a model propose notes from past sessions, and tidy related notes."""

from collections import Counter

import click

from byheart.agent.consolidate import Asked, ask
from byheart.agent.models import load_model
from byheart.cli import output, views
from byheart.cli.base import Run, command, model_options
from byheart.cli.output import Styled
from byheart.records import Note, Turn
from byheart.upkeep.consolidation import Applied, Consolidation
from byheart.upkeep.requests import Proposal

_WITHHELD = "(shown only in a terminal)"


@command()
@model_options
@click.option("--max-calls", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="The most calls.")
@click.option("--dry-run", is_flag=True, help="Call the model and show its proposals, but change nothing.")
def consolidate(run: Run, model: str | None, base_url: str | None, max_calls: int, dry_run: bool) -> int:
    """Have a model propose notes from new sessions, and tidy related notes.

    It sends those sessions and notes to the model. You see a diff and approve it, which needs a terminal.

    Examples:
      byheart consolidate
      byheart consolidate --dry-run --max-calls 2
    """
    if run.json and not dry_run:
        raise click.UsageError("Proposals are approved at a prompt, so --json needs --dry-run.")
    if not dry_run:
        run.require_terminal("Without --dry-run, consolidate")
    chosen, consolidation = load_model(model, base_url), Consolidation(run.memory.core, max_calls)
    with output.progress("Calls") as advance:
        asked = ask(chosen, consolidation, advance)
    proposals = [_as_shown(run, proposal) for proposal in consolidation.proposals]
    for problem in dict.fromkeys(asked.problems):
        output.error(f"{problem} What it was asked about stays unread.")
    if run.json:
        _as_json(proposals, consolidation, asked)
    else:
        _show(proposals, consolidation, asked)
        approved = None if dry_run else _approved(proposals)
        if approved is not None:
            _report(consolidation.apply(approved))
        elif proposals:
            output.say("Nothing was changed.")
        if consolidation.more:
            output.hint("There is more to read. The next run goes on from what was applied, or raise --max-calls.")
    return 1 if asked.problems else 0


def _as_shown(run: Run, proposal: Proposal) -> Proposal:
    """Without a terminal the reader may be a model, which must not see a held note."""
    if run.at_terminal or proposal.draft.status != "held":
        return proposal
    return Proposal(proposal.draft._replace(text=_WITHHELD, topic=None, tags=()), (), ())


def _as_json(proposals: list[Proposal], consolidation: Consolidation, asked: Asked) -> None:
    listed = [
        {name: getattr(draft, name) for name in ("text", "topic", "origin", "status", "replaces")}
        | {"project": draft.project or None, "sources": list(map(_place, sources))}
        for draft, sources, _ in proposals
    ]
    found = {"proposals": listed, "refused": consolidation.refused, "more": consolidation.more}
    output.as_json(found | {"calls": asked.calls, "usage": asked.usage})


def _show(proposals: list[Proposal], consolidation: Consolidation, asked: Asked) -> None:
    for number, proposal in enumerate(proposals, 1):
        _diff(number, proposal)
    for reason, times in Counter(consolidation.refused).items():
        output.hint(f"Left out {output.count(times, 'suggestion')}: {reason}")
    if not proposals and not asked.problems:
        output.say("Nothing to propose." if asked.calls else "Nothing new to consolidate.")
    tokens = f"{asked.usage.input_tokens:,} tokens in, {asked.usage.output_tokens:,} out"
    output.hint(f"Cost: {output.count(asked.calls, 'call')}, {tokens}.")


def _diff(number: int, proposal: Proposal) -> None:
    draft = proposal.draft
    kind = "Held note" if draft.status == "held" else "Finding" if draft.origin == "external" else "Note"
    about = views.details(views.scope_name(draft.project), draft.topic, views.origin_mark(draft.origin))
    output.say(Styled(f"{number}. {kind}", "bold"), Styled(f" · {about}", "dim"))
    for old in proposal.replaces:
        output.entry("-", old.text, views.details(_place(old), "yours" * (old.origin == "person")), style="bad")
    output.entry("+", draft.text, style="good")
    for source in proposal.sources:
        if source not in proposal.replaces:
            output.entry(" ", f"from {_place(source)}: {views.brief(source.text, 140)}")
    output.say()


def _place(source: Note | Turn) -> str:
    return f"note {source.id}" if isinstance(source, Note) else f"session {source.session} #{source.position}"


def _approved(proposals: list[Proposal]) -> list[Proposal] | None:
    """None leaves everything unread, while what is turned down one by one is not proposed again."""
    if not proposals:
        return []
    choices = click.Choice(list("ycn"), case_sensitive=False)
    answer = click.prompt("Apply? [y]es, [c]hoose one by one or [n]ot now", "n", type=choices, show_choices=False)
    if answer == "c":
        return [proposal for number, proposal in enumerate(proposals, 1) if click.confirm(f"Apply {number}?")]
    return proposals if answer == "y" else None


def _report(applied: Applied) -> None:
    if applied.change:
        done = f" {output.count(len(applied.notes), 'proposal')}. To reverse it all: byheart undo {applied.change}"
        output.say(Styled("Applied", "good"), done)
        views.waiting(sum(note.status == "held" or note.origin == "external" for note in applied.notes))
    if applied.stale:
        output.warn(f"Left out {output.count(applied.stale, 'proposal')}: the memory changed meanwhile. Run it again.")
