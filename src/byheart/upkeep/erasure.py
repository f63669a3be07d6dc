"""Remove every byte of a note, a session or a user from the files that byheart keeps, or raise."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from byheart import context
from byheart.common import fences
from byheart.core import Core
from byheart.errors import NotFoundError, StorageError
from byheart.markdown import files
from byheart.markdown.document import Document
from byheart.records import Erased
from byheart.store import graves, rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow
from byheart.upkeep import echoes
from byheart.upkeep.echoes import Echoes

_UNWRITTEN = "That file cannot be rewritten: make it writable UTF-8, or delete it."


def preview(core: Core, id: str) -> Erased:
    core.every_file()
    with core.store.read() as ledger:
        return _note(ledger, id, everywhere=False, rehearsal=True)


def note(core: Core, id: str, *, everywhere: bool) -> Erased:
    with _erasing(core) as ledger:
        texts = [row.text for row in rows.versions(ledger, rows.get(ledger, id))]
        erased = _note(ledger, id, everywhere=everywhere, rehearsal=False)
    for path in _markdown(core):
        if line := _stray_line(core, path, texts):
            raise StorageError(
                f"The text is gone from the database, but {path} still has it at line {line}, which is not a note "
                "and so is left as it was typed. Delete it there."
            )
    return erased


def _markdown(core: Core) -> list[Path]:
    return [*core.files("user*.md"), *core.files("projects/*.md")]


def _stray_line(core: Core, path: Path, texts: Sequence[str]) -> int | None:
    """Where one of the texts stands in a comment, or in a line that could not be stored."""
    readable = files.read(path).data.decode(errors="replace").replace("\0", "")  # it may be a person's own copy
    content, *sought = (" ".join(text.split()) for text in (readable, *texts))
    if not any(text in content for text in sought):
        return None
    document, whole = Document(readable.encode()), re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sought))})(?!\w)")
    with core.store.read() as ledger:
        for block in document.blocks:
            typed = " ".join(" ".join(document.lines[block.start : block.end]).split())
            holds = block.kind != "heading" and whole.search(typed)
            if holds and (block.kind == "layout" or not rows.by_digest(ledger, ledger.digest(block.text))):
                return block.start + 1
    return None


def _note(ledger: Ledger, id: str, *, everywhere: bool, rehearsal: bool) -> Erased:
    doomed = {row.seq: row for row in rows.versions(ledger, rows.get(ledger, id))}
    said = Echoes(row.text for row in doomed.values())
    others = [row for row in rows.every(ledger) if row.seq not in doomed and said(row.text)]
    if everywhere:
        doomed |= {version.seq: version for row in others for version in rows.versions(ledger, row)}
        said, others = Echoes(row.text for row in doomed.values()), []
    gone = list(doomed.values())
    marks = (*(context.mark(row.id) for row in gone), *[fences.TOPICS] * any(row.topic for row in gone))
    own = Echoes([*(row.text for row in gone), *_labels_of_only(ledger, gone)])
    file_copies = echoes.FileCopies({row.key for row in gone if row.key}, own)
    turns = []
    for seq, turn in sessions.every_turn(ledger):
        body = dict(turn.message)
        if not isinstance(body.get("content"), str) or "<byheart-" in body["content"] or "tool_calls" in body:
            body = file_copies.without(echoes.without_copies(body, marks, own))
        if (blank := echoes.blanked(body, said)) != body:
            body = blank if everywhere else body
            turns += [] if everywhere else [turn]
        if body != turn.message and not rehearsal:
            sessions.rewrite(ledger, seq, turn, body)
    if not rehearsal:
        graves.bury_notes(ledger, gone)
    return Erased(tuple(row.id for row in gone), tuple(row.record(ledger.now) for row in others), tuple(turns))


def _labels_of_only(ledger: Ledger, gone: Sequence[NoteRow]) -> set[str]:
    """The topics that no other note has, which would otherwise live on in the calls that saved these."""
    seqs = {row.seq for row in gone}
    kept = {row.topic for row in rows.every(ledger) if row.seq not in seqs}
    return {row.topic for row in gone if row.topic and row.topic not in kept}


def session(core: Core, id: str) -> Erased:
    with _erasing(core) as ledger:
        sessions.get(ledger, id)
        graves.bury_session(ledger, id)
        marks, nothing = (context.mark(context.place(id)),), Echoes(())
        for seq, turn in sessions.every_turn(ledger, holding="<byheart-"):
            if (body := echoes.without_copies(dict(turn.message), marks, nothing)) != turn.message:
                sessions.rewrite(ledger, seq, turn, body)
        saved = rows.select(ledger, "session = :session", session=id)
        return Erased((), tuple(row.record(ledger.now) for row in saved), ())


def everything(core: Core) -> None:
    core.every_file()  # so that what was typed since the last call gets its tombstone too
    with core.store.write() as ledger:
        ledger.begin("erase")
        graves.bury_everything(ledger)
    with core.store.write():  # whose lock keeps other writers away from the files
        for path in [*_markdown(core), *core.files("cache/*")]:
            files.remove(path)
    _scrub(core)


@contextmanager
def _erasing(core: Core) -> Iterator[Ledger]:
    live = core.every_file()
    try:
        with live.writing("erase") as book:
            yield book.ledger
    except NotFoundError as error:  # it may be a second try, after one that failed once the rows were gone
        _scrub(core)
        if stale := live.unwritten():
            raise NotFoundError(f"{error} If it was erased, it may still be in {stale[0]}. {_UNWRITTEN}") from None
        raise
    _scrub(core)
    if stale := live.unwritten():
        raise StorageError(f"The text is gone from the database, but may still be in {stale[0]}. {_UNWRITTEN}")


def _scrub(core: Core) -> None:
    with core.store.write():
        for path in core.files("**/.*.partial"):  # left by a writer that was killed
            path.unlink()
    core.store.database.scrub()
