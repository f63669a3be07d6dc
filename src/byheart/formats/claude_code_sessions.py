"""Claude Code's transcripts: one file, a project's folder, or the folder of all its projects."""

from collections.abc import Iterable, Iterator

from byheart.common.items import Item, Skipped
from byheart.formats import claude_code_memory
from byheart.formats.chats import Chat
from byheart.formats.claude_code import brings_outside, message_of
from byheart.formats.found import Again, text_of
from byheart.formats.source import Source

_ELSEWHERE = "No transcript leads to its repository. Import this folder by itself, inside the repository."


def read_file(source: Source) -> Iterable[Item] | None:
    return Again(lambda: _transcript(source, source.path.name)) if _is_transcript(source) else None


def read_folder(source: Source) -> Iterable[Item] | None:
    if _is_project(source):
        return Again(lambda: _project(source, source, alone=True))
    top = Source(source.path / "projects") if (source.path / "projects").is_dir() else source
    projects = [project for path in top.children() if path.is_dir() and _is_project(project := Source(path))]
    if not any(map(_has_transcripts, projects)):
        return None
    return Again(lambda: (item for project in projects for item in _project(project, top, alone=False)))


def _is_transcript(source: Source) -> bool:
    return any("type" in row and ("sessionId" in row or "leafUuid" in row) for row in source.first_rows())


def _has_transcripts(folder: Source) -> bool:
    return any(_is_transcript(Source(path)) for path in folder.children() if path.suffix == ".jsonl")


def _is_project(folder: Source) -> bool:
    """Claude Code deletes old transcripts, so a project may have only its memory left."""
    return _has_transcripts(folder) or (
        folder.path.absolute().parent.name == "projects" and _memory(folder) is not None
    )


def _memory(project: Source) -> list[Item] | None:
    path = project.path / "memory"
    return claude_code_memory.read(Source(path)) if path.is_dir() else None


def _project(project: Source, top: Source, *, alone: bool) -> Iterator[Item]:
    for path in project.children():
        if path.suffix == ".jsonl":
            where = str(path.relative_to(top.path))
            if _is_transcript(file := Source(path)):
                yield from _transcript(file, where)
            else:
                yield Skipped(where, "It holds no conversation of Claude Code.")
    if notes := _memory(project):
        if alone or claude_code_memory.repository_of(project.path):
            yield from notes
        else:  # they would go to whichever project is open
            yield Skipped(str((project.path / "memory").relative_to(top.path)), _ELSEWHERE)


def _transcript(source: Source, where: str) -> Iterator[Item]:
    """A resumed session may begin with rows of an earlier one. Like the hooks, this files all under the last."""
    chat, session, folder = Chat(where), source.path.stem, ""
    for number, row in source.rows():
        if row is None:  # a crash leaves such lines, and one must not hold up every other session
            chat.skip(f"line {number}", "It is cut short or damaged.")
            chat.expose()
            continue
        forked = row.get("isCompactSummary") and chat.is_empty  # from a summary of who knows what
        if forked or brings_outside(row):
            chat.expose()
        if message := message_of(row):
            chat.add(**message)
            session, folder = text_of(row.get("sessionId")) or session, folder or text_of(row.get("cwd"))
    yield from chat.items(session, folder or None)
