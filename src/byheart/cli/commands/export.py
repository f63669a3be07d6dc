"""Copy memory out: as text, or as a database."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import click

from byheart.cli import output
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.common.home import expanded
from byheart.errors import InvalidInputError, StorageError

_NEW_FILE = click.Path(path_type=Path, readable=False)


@command()
@click.option(
    "--format", type=click.Choice(["jsonl", "markdown"]), help="[default: markdown for a .md file, else jsonl]"
)
@click.option("-o", "--output", "path", type=_NEW_FILE, help="A new file to write.  [default: standard output]")
def export(run: Run, format: str | None, path: Path | None) -> None:
    """Write out memory as JSON Lines or Markdown.

    JSON Lines holds every project, note, version and session, and byheart import reads it back. Markdown is for
    reading. An existing file is never overwritten.

    Examples:
      byheart export -o memory.jsonl
      byheart export --format markdown
    """
    from byheart import formats

    format = format or ("markdown" if path and path.suffix.lower() == ".md" else "jsonl")
    if run.json and format == "markdown" and not path:
        raise click.UsageError("Markdown is not JSON. Drop --json, or write to a file with -o.")
    pieces = (formats.export_markdown if format == "markdown" else formats.export_jsonl)(run.memory)
    if path is None:
        output.document(pieces)
    else:
        _write_new(expanded(path), pieces)
        _show(run, "Exported", path)
    if run.holds_nothing():
        output.warn(f"There are no notes or sessions of {run.whose}. Check --user and --home.")


@command()
@click.argument("path", type=_NEW_FILE)
def backup(run: Run, path: Path) -> None:
    """Copy the database to a new file.

    This is safe while others write. An existing file is never overwritten.

    Examples:
      byheart backup memory-backup.db
    """
    if run.holds_nothing():  # or a scheduled job with the wrong home would succeed for years
        raise InvalidInputError(f"There is nothing to back up for {run.whose}. Check --user and --home.")
    run.memory.backup(path)
    _show(run, "Backed up", path)


def _write_new(path: Path, pieces: Iterable[str]) -> None:
    """Write a file for its owner alone, which appears whole or not at all."""
    if os.path.lexists(path):
        raise InvalidInputError(f"{path} already exists. Choose a new name for the export.")
    try:
        with tempfile.TemporaryDirectory(prefix=".byheart-", dir=path.parent) as folder:
            partial = Path(folder, "export")
            partial.touch(0o600)
            with partial.open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            path.touch(0o600, exist_ok=False)  # claims the name, which another may have taken meanwhile
            partial.replace(path)
    except OSError as error:
        raise StorageError(f"{path} cannot be written ({error.strerror}). Choose another place.") from error


def _show(run: Run, verb: str, path: Path) -> None:
    path = path.expanduser()
    size = path.stat().st_size
    if run.json:
        output.as_json({"path": path, "bytes": size})
    else:
        output.say(Styled(verb, "good"), f" to {path} ({output.count(size, 'byte')}).")
