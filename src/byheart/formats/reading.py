"""Recognise a source, check all of it, and make sure that it is one person's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from byheart.common import drafts
from byheart.common.items import Item, count_in
from byheart.core.finder import Progress
from byheart.errors import InvalidInputError
from byheart.formats import (
    chat_exports,
    claude_code_memory,
    claude_code_sessions,
    folder,
    json_notes,
    jsonl,
    markdown_export,
    markdown_notes,
    mcp_graph,
    mem0,
)  # fmt: skip
from byheart.formats.found import Again, Found, Owned
from byheart.formats.source import Source
from byheart.guard import secrets

# A reader gives None for what is not its format.
Reader = Callable[[Source], Iterable[Found] | None]

# The first to accept a source has it, so the particular come before the general.
_FILES: dict[str, Reader] = {
    "byheart export": jsonl.read,
    "byheart Markdown export": markdown_export.read,
    "Claude Code transcript": claude_code_sessions.read_file,
    "MCP memory graph": mcp_graph.read,
    "mem0 memories": mem0.read,
    "JSON facts": json_notes.read_facts,
    "JSON topics": json_notes.read_topics,
    "Markdown": markdown_notes.read,
}
_FOLDERS: dict[str, Reader] = {
    "Claude Code folder": claude_code_sessions.read_folder,
    "Claude Code memory": claude_code_memory.read,
    "Markdown folder": folder.read,
}
_NAMED = 20  # users in an error


class Reading(NamedTuple):
    format: str
    items: Iterable[Item]  # can be gone through again, so a dry run may come first
    total: int  # of notes and turns


def read(path: Path, *, from_user: str | None = None, progress: Progress | None = None) -> Reading:
    """Recognise a file or folder by its content, and check all of it. Pass the items to `Memory.adopt`.

    A source with several users' memories is refused, unless `from_user` picks one.
    """
    source = Source(Path(path).expanduser())
    format, found = chat_exports.read(source) or _recognised(source)
    counts: Counter[str | None] = Counter()
    for owner, item in map(_owned, found):
        counts[owner] += count_in(item)
        if progress:
            progress(count_in(item))
    total = counts.pop(None, 0)
    chosen = _chosen(source, {str(owner): count for owner, count in counts.items()}, from_user)

    def items() -> Iterator[Item]:
        return (item for owner, item in map(_owned, found) if owner in (None, chosen))

    return Reading(format, Again(items), total + counts[chosen])


def _recognised(source: Source) -> tuple[str, Iterable[Found]]:
    if not source.is_folder and not source.head:
        raise InvalidInputError(f"{source.path} is empty, so there is nothing to import. Check the path.")
    for name, reader in (_FOLDERS if source.is_folder else _FILES).items():
        if (found := reader(source)) is not None:
            return name, found
    raise InvalidInputError(
        f"{source.path} is not in a shape that byheart imports. Give a Markdown file, a folder with project.md or "
        'user.md, JSON like {"topic": ["note"]} or {"facts": ["note"]}, an MCP memory graph, mem0\'s get_all output, '
        "Claude Code's memory or transcripts, or an export of ChatGPT, Claude or byheart."
    )


def _owned(found: Found) -> tuple[str | None, Item]:
    return found if isinstance(found, Owned) else (None, found)


def _chosen(source: Source, counts: dict[str, int], wanted: str | None) -> str | None:
    if wanted in counts or (wanted is None and len(counts) <= 1):
        return next(iter(counts), None) if wanted is None else wanted
    if not counts:
        raise InvalidInputError(f"{source.path} does not say whose its memories are. Leave out --from-user.")
    names = [f"{drafts.repaired(secrets.redact(name))[:100]} ({counts[name]:,})" for name in sorted(counts)[:_NAMED]]
    listed = ", ".join(names) + (f" and {len(counts) - _NAMED:,} more" if len(counts) > _NAMED else "")
    problem = "holds the memories of several users" if wanted is None else "has no such user. It has"
    raise InvalidInputError(f"{source.path} {problem}: {listed}. Pick one with --from-user NAME (Python: from_user).")
