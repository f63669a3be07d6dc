"""Check the store and its model."""

from dataclasses import asdict, replace
from pathlib import Path

import click

from byheart.cli import output, views
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.errors import EmbeddingError, StorageError
from byheart.integrations.hosts import failures
from byheart.integrations.hosts.scratch import Scratch
from byheart.memory import Memory
from byheart.records import Health
from byheart.search.embedders import load_embedder


@command()
@click.option("--model", metavar="NAME", help="Switch to this model: a hub id, a folder, or MODEL@URL.")
def doctor(run: Run, model: str | None) -> int:
    """Check the database, the Markdown, the model and the hooks.

    It also embeds any text that is waiting for the model. It exits with 1 if there is a problem.

    Examples:
      byheart doctor
      byheart doctor --model nomic-embed-text@http://localhost:11434/v1
    """
    memory = run.memory
    health, works = _embedded(memory, model)
    health = replace(health, problems=(*health.problems, *failures.take(Scratch(run.home, run.user))))
    paths = {"home": memory.home}
    if memory.core.folder:
        paths["user"] = memory.path("user")
    if memory.core.folder and memory.project:
        paths["project"] = memory.path("project")
    if run.json:
        where = {"user": memory.user, "project": memory.project, "paths": paths}
        output.as_json({**asdict(health), "model_works": works, **where})
    else:
        _show(memory, health, paths, works)
    return 1 if health.problems else 0


def _embedded(memory: Memory, model: str | None) -> tuple[Health, bool]:
    """The store's health once all that can be embedded is, and whether the model worked."""
    health = memory.check()
    total = health.unembedded if model is None else None
    try:
        with output.progress("Texts embedded", total) as progress:
            memory.reembed(None if model is None else load_embedder(model), progress=progress)
    except (EmbeddingError, StorageError) as error:
        if model is not None:
            raise
        return replace(health, problems=(*health.problems, str(error))), False
    if health.unembedded or model is not None:
        health = memory.check()
    if health.unembedded:
        problem = f"{output.count(health.unembedded, 'text')} could not be embedded. Run byheart doctor again."
        health = replace(health, problems=(*health.problems, problem))
    return health, True


def _show(memory: Memory, health: Health, paths: dict[str, Path | str], works: bool) -> None:
    waiting = f", {health.unembedded:,} waiting to be embedded" if health.unembedded else ""
    files = {scope: f", in {path}" for scope, path in paths.items()}
    rows = {
        "Home": str(paths["home"]),
        "User": memory.user + files.get("user", ""),
        "Project": (memory.project or "none") + files.get("project", ""),
        "Store": f"{output.count(health.notes, 'note')}, {output.count(health.turns, 'turn')}{waiting}",
        "Format": str(health.format),
        "Model": f"{health.model}, {'working' if works else 'not working'}",
    }
    for label, text in rows.items():
        output.entry(label.ljust(7), text, style="bold")
    output.say()
    for problem in health.problems:
        output.entry("Problem", problem, style="bad")
    if not health.problems:
        output.say(Styled("No problems found.", "good"))
        views.waiting(memory.waiting())
