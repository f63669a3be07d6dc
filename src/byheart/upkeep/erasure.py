"""Remove every byte of a note, a session or a user from the files that byheart keeps, or raise."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from byheart import context
from byheart.common import fences
from byheart.core import Core
from byheart.errors import NotFoundError, StorageError
from byheart.markdown import files
from byheart.records import Erased
from byheart.store import graves, rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow
from byheart.upkeep import echoes
from byheart.upkeep.echoes import Echoes


def preview(core: Core, id: str) -> Erased:
    core.every_file()
    with core.store.read() as ledger:
        return _note(ledger, id, everywhere=False, rehearsal=True)


def note(core: Core, id: str, *, everywhere: bool) -> Erased:
    with _erasing(core) as ledger:
        return _note(ledger, id, everywhere=everywhere, rehearsal=False)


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
        for path in [*core.files("user*.md"), *core.files("projects/*.md"), *core.files("cache/*")]:
            files.remove(path)
    _scrub(core)


@contextmanager
def _erasing(core: Core) -> Iterator[Ledger]:
    live = core.every_file()
    try:
        with live.writing("erase") as book:
            yield book.ledger
    except NotFoundError:  # this may be a second try, after one that failed or was killed once the rows were gone
        _scrub(core)
        raise
    _scrub(core)
    if stale := live.unwritten():
        raise StorageError(
            f"The text is gone from the database, but may still be in {stale[0]}, which cannot be rewritten. "
            "Make that file writable UTF-8, or delete it."
        )


def _scrub(core: Core) -> None:
    with core.store.write():
        for path in core.files("**/.*.partial"):  # left by a writer that was killed
            path.unlink()
    core.store.database.scrub()
