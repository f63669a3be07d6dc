"""Move records in and out in bulk. `formats` turns files into these items, and back."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from byheart.common import drafts, messages, times
from byheart.common.items import Conversation, Fact, Item, Project, Record, Report, Skipped, Transcript, count_in
from byheart.core import recording
from byheart.core.finder import Finder, Progress
from byheart.core.live import Live
from byheart.errors import InvalidInputError, SecretError
from byheart.guard import notes as guard
from byheart.guard import secrets
from byheart.records import Note, Origin, Scope, Status
from byheart.store import changes, projects, rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.notes import STATE, Notebook
from byheart.upkeep import places

__all__ = [
    "Conversation",
    "Fact",
    "Import",
    "Item",
    "Project",
    "Record",
    "Report",
    "Skipped",
    "Transcript",
    "everything",
]

_LABELS = ("topic", "tags", "origin", "pinned", "expires")
_BATCH = 1000  # notes or turns in one transaction
_LONG = 1000  # characters that weigh as much as one more turn, so that a batch of long ones is small too
_ALL = 2**62
_DISMISSED = "It was forgotten, replaced or erased here, or it expired. Use remember to bring it back."
_NO_PROJECT = (
    "It belongs to a project, and none is open. Import it inside its repository, name a project, "
    "or ask for the user scope."
)


class _Rehearsed(Exception):
    """Rolls a dry run's transaction back."""


class Import:
    """Stores items a batch at a time, all under one change. Run again after an interruption, it carries on."""

    def __init__(self, live: Live, finder: Finder, project: str | None, scope: Scope | None) -> None:
        self._live, self._finder, self._open = live, finder, project
        self._forced = None if scope is None else drafts.project_of(scope, project)
        self._renamed: dict[str, str] = {}
        self._folders: dict[str, str] = {}
        self._ids: set[str] = set()
        self._seen: set[tuple[str, int]] = set()
        self._report = Report()

    def run(self, items: Iterable[Item], *, dry_run: bool, progress: Progress | None) -> Report:
        """`progress` is told of the notes and turns that have been dealt with, whether taken or not."""
        advance = progress or (lambda count: None)
        for batch in _batches(iter(items)):
            with suppress(_Rehearsed), self._live.writing("import", change=self._report.change) as book:
                first = book.ledger.head.seq
                for item in batch:
                    self._take(book, item)
                if dry_run:
                    raise _Rehearsed
                self._report.change = book.ledger.change
            self._embed(0 if dry_run else book.ledger.head.seq - first, sum(map(count_in, batch)), advance)
        if not dry_run:  # an interrupted run leaves its last batch without vectors
            self._finder.settle(self._finder.embed_late(_ALL))
        return self._report

    def _embed(self, stored: int, offered: int, advance: Progress) -> None:
        """Embedding is most of a batch's time, so the count moves during it."""

        def embedded(count: int) -> None:
            nonlocal offered
            advance(step := min(count, offered))
            offered -= step

        if stored:
            self._finder.embed_late(stored, embedded)
        advance(offered)

    def _take(self, book: Notebook, item: Item) -> None:
        try:
            match item:
                case Skipped():
                    self._report.skipped.append(Skipped(*map(secrets.redact, item)))
                case Project() if self._forced is None:
                    self._project(book.ledger, item)
                case Fact():
                    self._fact(book, item)
                case Note():
                    self._note(book, item)
                case Transcript():
                    self._transcript(book.ledger, item)
                case Conversation():
                    self._conversation(book.ledger, item)
        except (InvalidInputError, SecretError) as error:
            self._report.skipped.append(Skipped(secrets.redact(_where(item)), str(error)))

    def _project_for(self, scope: Scope | None) -> str:
        if self._forced is not None:
            return self._forced
        if scope == "project" and not self._open:  # one repository's rules must not come to govern all
            raise InvalidInputError(_NO_PROJECT)
        return "" if scope == "user" else self._open or ""

    def _project_at(self, ledger: Ledger, folder: str | None) -> str:
        if self._forced is not None or not folder:
            return self._forced or ""
        if folder not in self._folders:
            self._folders[folder] = places.project_at(ledger, folder)
        return self._folders[folder]

    def _project(self, ledger: Ledger, project: Project) -> None:
        known, keys = projects.load(ledger), {drafts.plain(key, "A project's key") for key in project.keys}
        name = guard.name_of(project.name, "A project's name")
        if keys and not keys & known.get(name, set()):  # the name may be another repository's here
            same = (other for other, others in known.items() if any(k.startswith("remote:") for k in keys & others))
            name = next(same, None) or next((n for n in known if keys <= known[n]), projects.free_name(known, name))
        self._renamed[project.name] = name
        projects.save(ledger, name, keys)

    def _own_project(self, ledger: Ledger, name: str | None) -> str:
        if self._forced is not None:
            return self._forced
        if name and name not in self._renamed:
            self._project(ledger, Project(name, ()))
        return self._renamed[name] if name else ""

    def _fact(self, book: Notebook, fact: Fact) -> None:
        project = self._project_at(book.ledger, fact.folder) or self._project_for(fact.scope)
        expires = times.expiry(fact.expires)
        if expires is not None and expires <= book.ledger.now:
            raise InvalidInputError("It has expired. Use remember to bring it back.")
        origin: Origin = "external" if fact.finding else "agent"
        draft = guard.draft(fact.text, project=project, topic=fact.topic, tags=fact.tags, at=fact.at, origin=origin)
        self._add(book, book.new_row(draft)._replace(expires=expires))

    def _note(self, book: Notebook, note: Note) -> None:
        row = self._row(book, note)
        self._ids.add(note.id)
        existing = rows.find(book.ledger, note.id)
        if not existing or existing.text != row.text:
            self._add(book, row if existing else row._replace(id=note.id))
        elif existing.status == row.status and _undone(existing) == _undone(row):
            if differing := [field for field in _LABELS if getattr(existing, field) != getattr(row, field)]:
                raise InvalidInputError(f"It is here already, but differs in {', '.join(differing)}, and stays so.")
            self._report.known += 1
        elif _undone(existing):
            self._add(book, rows.NoteRow._make((*existing[:STATE], *row[STATE:])), existing)
        else:
            raise InvalidInputError(f"It is {row.status} in the file but {existing.status} here, and stays so.")

    def _row(self, book: Notebook, note: Note) -> rows.NoteRow:
        if not all(id.isascii() and id.isalnum() and len(id) <= 32 for id in (note.id, note.replaced_by or note.id)):
            raise InvalidInputError("A note's id is up to 32 letters and digits. Export the file again.")
        draft = guard.draft(
            note.text, project=self._own_project(book.ledger, note.project), topic=note.topic, tags=note.tags,
            pinned=note.pinned, at=note.at, expires=note.expires, origin=note.origin,
            session=_name(note.session, "A session's id"), key=note.key and drafts.plain(note.key, "A key"),
            not_a_secret=note.not_a_secret,
        )  # fmt: skip
        row = book.new_row(draft)
        if drafts.choice(note.status, Status, "status") == "expired" and row.expires is None:
            raise InvalidInputError("It is expired, but does not say since when. Export the file again.")
        if note.status in ("active", "expired"):
            return row
        return row._replace(status=note.status, ended=times.micros(note.ended, "ended"), successor=note.replaced_by)

    def _add(self, book: Notebook, row: rows.NoteRow, before: rows.NoteRow | None = None) -> None:
        in_force = row.status_at(book.ledger.now) in ("active", "held")
        if in_force and row.key and (other := book.twin(row)):
            raise InvalidInputError(f"Its key already has another note here ({other.id}), which stays.")
        current = in_force and not row.key
        if current and ((row.project, row.digest) in self._seen or book.twin(row)):
            self._report.known += 1
        elif book.dismissed(row.digest, row.project, self._ids) if current else rows.buried(book.ledger, row.digest):
            raise InvalidInputError(_DISMISSED)
        else:
            self._report.notes.append(book.put(before, row).record(book.ledger.now))
            if current:  # a dry run keeps no batch, and must still know what the earlier ones took
                self._seen.add((row.project, row.digest))

    def _transcript(self, ledger: Ledger, item: Transcript) -> None:
        ready, at = recording.prepared(messages.read_all(item.messages)), times.micros(item.at, "at")
        session, project = guard.name_of(item.session, "A session's id"), self._project_at(ledger, item.folder)
        if item.outside and sessions.unseen(ledger, session, ready.messages):
            sessions.mark(ledger, session, project, outside=True)
        seqs = recording.record(ledger, session, project, ready, at)
        self._count(ledger, item.session, seqs, len(ready.messages))

    def _conversation(self, ledger: Ledger, item: Conversation) -> None:
        read = [
            messages.read(turn.message)._replace(
                id=_name(turn.id, "A turn's id"),
                name=_name(turn.name, "A speaker's name"),
                at=times.micros(turn.at, "at"),
            )
            for turn in item.turns
        ]
        origins = {turn.id: drafts.choice(turn.origin, Origin, "origin") for turn in item.turns}
        project = self._own_project(ledger, item.session.project)
        seqs = recording.restore(ledger, item.session, project, recording.prepared(read), origins)
        self._count(ledger, item.session.id, seqs, len(read))

    def _count(self, ledger: Ledger, session: str, seqs: list[int], offered: int) -> None:
        if offered and not sessions.find(ledger, session):
            raise InvalidInputError("It was erased here, so an import does not bring it back.")
        changes.journal_turns(ledger, seqs)
        if seqs:
            self._report.turns[session] += len(seqs)
            self._report.projects[session] = sessions.get(ledger, session).project
        self._report.known += offered - len(seqs)


def _undone(row: rows.NoteRow) -> bool:
    """Whether the note's saving was undone, which unlike forgetting lets an import bring it again."""
    return row.status == "forgotten" and row.ended is None


def _name(name: str | None, what: str) -> str | None:
    return None if name is None else guard.name_of(name, what)


def _where(item: Item) -> str:
    if isinstance(item, Note | Conversation):
        place = f"note {item.id[:32]}" if isinstance(item, Note) else f"session {item.session.id[:64]}"
        return drafts.repaired(place)
    return "a project" if isinstance(item, Project) else item.where


def _batches(items: Iterator[Item]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += count_in(item) + len(repr(item)) // _LONG if isinstance(item, Transcript | Conversation) else 1
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def everything(ledger: Ledger) -> Iterator[Record]:
    for name, keys in projects.load(ledger).items():
        yield Project(name, sorted(keys))
    yield from (row.record(ledger.now) for row in rows.every(ledger))
    for session in reversed(sessions.listed(ledger, None)):
        yield Conversation(session, sessions.turns(ledger, session.id))
