"""Files to import and export. This package knows their shapes; `transfer` has the rules for what is stored."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from byheart.errors import InvalidInputError
from byheart.formats import folder, json_notes, jsonl, markdown_export, markdown_notes
from byheart.formats.jsonl import export_jsonl
from byheart.formats.markdown_export import export_markdown
from byheart.formats.source import Source
from byheart.transfer import Item

__all__ = ["Reading", "export_jsonl", "export_markdown", "read"]

# A reader gives None for what is not its format, and raises for a broken file before it gives any item.
Reader = Callable[[Source], Iterable[Item] | None]

# The first to accept a source has it, so the particular come before the general.
_FILES: dict[str, Reader] = {
    "byheart export": jsonl.read,
    "byheart Markdown export": markdown_export.read,
    "JSON facts": json_notes.read_facts,
    "JSON topics": json_notes.read_topics,
    "Markdown": markdown_notes.read,
}
_FOLDERS: dict[str, Reader] = {
    "Markdown folder": folder.read,
}


class Reading(NamedTuple):
    format: str
    items: Iterable[Item]  # can be gone through again, so a dry run may come first


def read(path: Path) -> Reading:
    """Recognise a file or folder by its content, and check all of it. Pass the items to `Memory.adopt`."""
    source = Source(Path(path).expanduser())
    if not source.is_folder and not source.head:
        raise InvalidInputError(f"{source.path} is empty, so there is nothing to import. Check the path.")
    for name, reader in (_FOLDERS if source.is_folder else _FILES).items():
        if (items := reader(source)) is not None:
            return Reading(name, items)
    raise InvalidInputError(
        f"{source.path} is not in a shape that byheart imports. Give a Markdown file, a folder with project.md or "
        'user.md, JSON like {"topic": ["note"]} or {"facts": ["note"]}, or a byheart export.'
    )
