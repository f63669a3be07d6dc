"""One user's open store, and the steps that `Memory` and the model's tools share."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from byheart.common import drafts, extras, repository, threads, times
from byheart.common.drafts import Draft
from byheart.common.entries import Filter
from byheart.common.home import default_home, expanded, file_name, is_url
from byheart.core import hits
from byheart.core.finder import Finder
from byheart.core.live import Live
from byheart.errors import ByheartError, ByheartWarning, InvalidInputError
from byheart.guard import notes as guard
from byheart.records import Hit, Note, Saved, Scope, Status
from byheart.search.embedders import Embedder
from byheart.store import projects, rows
from byheart.store.database import Database
from byheart.store.entries import Encoded
from byheart.store.ledger import Head, Ledger, Store
from byheart.store.notes import Notebook
from byheart.store.sqlite import SQLite

Location = str | os.PathLike[str]

_Written = tuple[list[tuple[rows.NoteRow, bool]], Ledger]  # each note, and whether it was there already

_SIMILAR = 3
_RELEVANT = 5


class _Unnamed(str):
    """Reads as "default", but shows that the caller named nobody."""


DEFAULT_USER = _Unnamed("default")


class Core:
    def __init__(self, home: Location | None, user: str, project: Location | None, embedder: Embedder | None) -> None:
        self.home, database = _opened(default_home() if home is None else home, user)
        self.folder = database.folder
        self.warn: Callable[[str], None] = cache(lambda message: warnings.warn(message, ByheartWarning, stacklevel=2))
        self.store = Store(database)
        self.live = Live(self.store, self.warn)
        try:
            self.finder = Finder(self.store, embedder)
            self.project = "" if project is None else self._recognise(project)
        except BaseException:
            self.store.database.close()
            raise
        self.live.watch(self.project)

    def _recognise(self, project: Location) -> str:
        if not isinstance(project, os.PathLike):
            return projects.named(self.store, guard.name_of(project, "A project's name"))
        found = repository.containing(expanded(project))
        return projects.recognise(self.store, found) if found else ""

    def projects(self, scope: Scope | None = None) -> list[str]:
        """The projects that a scope, or both, stand for. The user scope is the project ""."""
        if scope is not None:
            return [drafts.project_of(scope, self.project)]
        return ["", self.project] if self.project else [""]

    def files(self, pattern: str) -> list[Path]:
        return list(self.folder.glob(pattern)) if self.folder else []

    def every_file(self, warn: Callable[[str], object] | None = None) -> Live:
        """The Markdown of all the projects, open or not, freshly merged."""
        live = Live(self.store, warn or self.warn)
        stems = [path.name.removesuffix(".md").removesuffix(".findings") for path in self.files("projects/*.md")]
        with self.store.read() as ledger:
            known = projects.load(ledger)
        for name in {*known, self.project} - {""} | {stem for stem in stems if file_name(stem) == stem}:
            live.watch(projects.named(self.store, name))
        live.sync()
        return live

    def draft(self, text: str, *, scope: Scope | None = None, **options: Any) -> Draft:
        """A checked note. A replacement takes what it does not give from the note that it replaces."""
        project, replaces = self.projects("user" if scope is None else scope)[0], options.pop("replaces", None)
        if not (replaces := drafts.several(replaces, "replaces")):
            return guard.draft(text, project=project, **options)
        self.live.sync()
        with self.store.read() as ledger:
            old = rows.get(ledger, replaces[0])
        project = old.project if scope is None else project
        draft = guard.draft(text, project=project, replaces=replaces, key=old.key, **options)
        if (old.status == "held" and draft.origin != "person") or (old.origin, draft.origin) == ("external", "agent"):
            return draft  # whose topic and tags nobody has vouched for
        return draft._replace(
            topic=old.topic if options.get("topic") is None else draft.topic,
            tags=draft.tags or rows.tags_of(old.tags),
            pinned=draft.pinned or bool(old.pinned),
        )

    def is_finding(self, text: str) -> bool:
        """Whether a finding says this. Where its conversation cannot be seen, a model may just be repeating it."""
        self.live.sync()
        with self.store.read() as ledger:
            same = rows.by_digest(ledger, ledger.digest(drafts.note_text(text, drafts.MAX_NOTE)))
        return any(row.origin == "external" for row in same)

    def save(self, draft: Draft) -> Saved:
        """The model and the disk take about as long, so the note is written on another thread while it is embedded."""
        head = self.live.sync()
        self.finder.embedder(head)  # which refuses another model than the store's, before anything is written

        def write() -> _Written:
            with suppress(ByheartError):  # a failing index must not cost the note
                self.finder.settle(head)  # first, or the index would set about embedding the new note too
            return self._write([draft])

        source = rows.note_source(draft.text, draft.topic, draft.tags)
        written, encoded = threads.together(write, lambda: self.finder.encode(head, source))
        [(row, duplicate)], ledger = written
        if not duplicate:
            self.finder.fill(encoded.model, [(row.seq, ledger.head.revision, encoded.vectors)])
        close = self._close_to(head, encoded, _SIMILAR + 1 + len(draft.replaces))
        similar = [note for note in close if note.status == "active" and note.id != row.id]
        return Saved(row.record(ledger.now), duplicate, tuple(similar[:_SIMILAR]), ledger.change)

    def save_many(self, checked: Sequence[Draft]) -> list[Saved]:
        self.finder.embedder(self.live.sync())
        written, ledger = self._write(checked)
        self.finder.absorb(len(written))
        return [Saved(row.record(ledger.now), duplicate, (), ledger.change) for row, duplicate in written]

    def _write(self, checked: Sequence[Draft]) -> _Written:
        with self.live.writing("remember") as book:
            return [_saved(book, draft) for draft in checked], book.ledger

    def similar(self, draft: Draft) -> list[Note]:
        """The notes that are close to a draft's text, whatever its topic."""
        head = self.live.sync()
        return self._close_to(head, self.finder.encode(head, rows.note_source(draft.text, None, ())), _SIMILAR)

    def _close_to(self, head: Head, encoded: Encoded, limit: int) -> list[Note]:
        matches = self.finder.similar(head, encoded, self._loadable(), limit)
        with self.store.read() as ledger:
            return hits.notes(ledger, matches)

    @contextmanager
    def listing(
        self, *, scope: Scope | None = None, topic: str | None = None, status: Status | None = "active"
    ) -> Iterator[Iterator[Note]]:
        """Notes, oldest first, read only as far as they are taken."""
        self.live.sync()
        wanted = None if topic is None else drafts.folded(drafts.plain(topic, "A topic"))
        with self.store.read() as ledger:
            found = rows.listed(ledger, self.projects(scope), status and drafts.choice(status, Status, "status"))
            yield (
                row.record(ledger.now) for row in found if wanted is None or drafts.folded(row.topic or "") == wanted
            )

    def search(self, query: str, filter: Filter, limit: int) -> list[Hit]:
        query = drafts.query_of(query)
        matches = self.finder.search(self.live.sync(), "search", query, filter, limit)
        with self.store.read() as ledger:
            return hits.hits(ledger, query, matches)

    def bearing_on(self, message: str, *, loadable: bool = True) -> list[Note]:
        """The few notes that a new message calls for. Unless they must be `loadable`, findings are among them."""
        filter = self._loadable()._replace(loadable=loadable)
        matches = self.finder.search(self.live.sync(), "bearing", message, filter, _RELEVANT)
        with self.store.read() as ledger:
            return hits.notes(ledger, matches)

    def _loadable(self) -> Filter:
        return Filter(times.now(), self.project, "note", loadable=True)


def _opened(home: Location, user: str) -> tuple[Path | str, Database]:
    owner = file_name(drafts.name_of(user, "A user's name"))
    if is_url(home):
        if user is DEFAULT_USER:
            raise InvalidInputError("A PostgreSQL store holds many users, so name one: user=..., or --user.")
        with extras.needs("postgres"):
            from byheart.store.postgres import Postgres

        return (database := Postgres(str(home), owner)).location, database
    if not home or "://" in str(home):
        raise InvalidInputError("The home must be a folder or a postgresql:// URL. Give one, or None for the default.")
    return expanded(home), SQLite(expanded(home) / owner / "memory.db")


def _saved(book: Notebook, draft: Draft) -> tuple[rows.NoteRow, bool]:
    for id in draft.replaces:
        guard.refuse_retiring(rows.get(book.ledger, id).record(book.ledger.now), draft.origin)
    row, duplicate = book.save(draft._replace(replaces=()) if draft.status == "held" else draft)
    if duplicate:
        drafts.tags_of(rows.tags_of(row.tags))  # which have been pooled, and may now be too many
    return row, duplicate
