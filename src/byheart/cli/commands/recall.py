"""Search, and the block that a model is given."""

from typing import Any, get_args

import click

from byheart.cli import output, views
from byheart.cli.base import Run, TextCommand, command, scope_option
from byheart.records import Kind


@command(cls=TextCommand)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=int, default=10, show_default=True, metavar="N", help="The most hits to show.")
@click.option("--kind", type=click.Choice(get_args(Kind)), help="Only notes, or only turns of sessions.")
@scope_option("Only this scope.")
@click.option("--topic", "topics", multiple=True, help="Only this topic. Repeat for any of several.")
@click.option("--tag", "tags", multiple=True, help="Only notes with this tag. Repeat for more.")
@click.option("--since", metavar="WHEN", help="Only from this time on, such as 2026-03-01.")
@click.option("--until", metavar="WHEN", help="Only up to and including this time.")
@click.option("--as-of", metavar="WHEN", help="Answer from what was known at this time.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
def recall(run: Run, query: tuple[str, ...], topics: tuple[str, ...], explain: bool, **filters: Any) -> None:
    """Find notes and turns by their words and their meaning.

    Any text is a valid QUERY. Finding nothing is not an error.

    Examples:
      byheart recall "which foods should I avoid?"
      byheart recall "how do we deploy?" --scope project --explain
      byheart recall "where do I live?" --as-of 2025-06-01 --json
    """
    hits = run.memory.recall(" ".join(query), topic=topics or None, **filters)
    if run.json:
        return output.as_json(hits)
    return views.hits(hits, run.memory.project, explain=explain)


@command(cls=TextCommand)
@click.argument("query", nargs=-1)
@click.option("--max-chars", type=int, metavar="N", help="The block's size.  [default: 6000, or 1500 with a query]")
def context(run: Run, query: tuple[str, ...], max_chars: int | None) -> None:
    """Print the block of notes to give a model.

    Alone, it is the block that opens a session. With a QUERY, it is up to five notes that bear on that message.
    With nothing to say, it prints nothing.

    Examples:
      byheart context
      byheart context "please cut a release" --max-chars 800
    """
    block = run.memory.context(" ".join(query) if query else None, max_chars=max_chars)
    if run.json:
        output.as_json({"context": block})
    elif block:
        output.document([output.safe(block), "\n"])
