"""`Memory`: check the input, then change the store, then the Markdown. The index follows by itself."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

from byheart import context, drafts, hits, recording, repository, times, transfer
from byheart.drafts import Draft
from byheart.entries import Filter, Kind
from byheart.errors import ByheartWarning, InvalidInputError, SecretError
from byheart.finder import Finder, Progress, by_words
from byheart.home import default_home, expanded, file_name
from byheart.live import Live
from byheart.messages import read_all
from byheart.records import Change, Health, Hit, Note, Origin, Saved, Scope, Session, Status, Turn
from byheart.search.embedders import DEFAULT_MODEL, Embedder
from byheart.store import changes, entries, projects, rows, schema, sessions, sheets
from byheart.store.database import Database
from byheart.store.ledger import Head, Store
from byheart.store.sqlite import SQLite
from byheart.times import When

_SIMILAR = 3
_RELEVANT = 5
_BULK = 200
_ITEM_KEYS = {"text", "scope", "topic", "tags", "replaces", "pinned", "at", "expires", "origin", "not_a_secret"}


class Memory:
    """One user's notes and sessions. Safe to share between threads, and cheap to open.

    `project` is a name, or a `Path` inside the git repository to recognise it by.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        user: str = "default",
        project: str | os.PathLike[str] | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self.user = drafts.name_of(user, "A user's name")
        if home == "" or "://" in str(home):
            raise InvalidInputError("The home must be a folder. Give its path, or None for the default.")
        self.home = expanded(home or default_home())
        self._folder = self.home / file_name(user)
        self._store = Store(self._connect())
        self._warn = _warn_once()
        self._finder = Finder(self._store, embedder)
        self._live = Live(self._store, self._folder, self._warn)
        try:
            self.project = None if project is None else self._open_project(project)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> Database:
        return SQLite(self._folder / "memory.db")

    def _open_project(self, project: str | os.PathLike[str]) -> str | None:
        if isinstance(project, os.PathLike):
            found = repository.containing(expanded(project))
            name = projects.recognise(self._store, found) if found else None
        else:
            name = projects.named(self._store, drafts.name_of(project, "A project's name"))
        self._live.watch(name or "")
        return name

    def close(self) -> None:
        self._store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Saving

    def remember(
        self,
        text: str,
        *,
        scope: Scope | None = None,
        topic: str | None = None,
        tags: Iterable[str] = (),
        replaces: str | Iterable[str] | None = None,
        pinned: bool = False,
        at: When | None = None,
        expires: When | None = None,
        origin: Origin = "person",
        not_a_secret: bool = False,
    ) -> Saved:
        """Save a note, by default in the user scope. A replacement keeps the old note's scope, topic, tags and pin."""
        head = self._live.sync()
        draft = self._draft(
            text, scope=scope, topic=topic, tags=tags, replaces=replaces, pinned=pinned, at=at, expires=expires,
            origin=origin, not_a_secret=not_a_secret,
        )  # fmt: skip
        return self._save(head, [draft], similar=True)[0]

    def remember_many(self, items: Iterable[str | Mapping[str, Any]]) -> list[Saved]:
        """Save texts, or dicts of `remember`'s arguments: all of them or none. `similar` is left empty."""
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise InvalidInputError("remember_many takes a list. For one note, use remember.")
        head, checked = self._live.sync(), []
        for number, item in enumerate(items, 1):
            arguments = item if isinstance(item, Mapping) else {"text": item}
            try:
                if "text" not in arguments or arguments.keys() - _ITEM_KEYS:
                    raise InvalidInputError(f"Give a text, and no keys but {', '.join(sorted(_ITEM_KEYS))}.")
                checked.append(self._draft(**arguments))
            except (InvalidInputError, SecretError) as error:
                raise type(error)(f"Item {number}: {error}") from None
        return self._save(head, checked, similar=False)

    def _draft(self, text: str, *, scope: Scope | None = None, **options: Any) -> Draft:
        draft = drafts.draft(
            text, project=drafts.project_of("user" if scope is None else scope, self.project), **options
        )
        if not draft.replaces:
            return draft
        with self._store.read() as ledger:
            old = rows.get(ledger, draft.replaces[0])
        return draft._replace(
            project=old.project if scope is None else draft.project,
            topic=old.topic if options.get("topic") is None else draft.topic,
            tags=draft.tags or rows.tags_of(old.tags),
            pinned=draft.pinned or bool(old.pinned),
        )

    def _save(self, head: Head, checked: list[Draft], *, similar: bool) -> list[Saved]:
        sources = list(dict.fromkeys(rows.note_source(draft.text, draft.topic, draft.tags) for draft in checked))
        encoded = dict(zip(sources, self._finder.encode(head, sources), strict=True))
        matches = []
        if similar:
            filter = Filter(times.now(), self.project or "", "note", loadable=True)
            matches = self._finder.similar(head, encoded[sources[0]], filter, _SIMILAR + 1 + len(checked[0].replaces))
        with self._live.writing("remember", lambda source: encoded.get(source) or by_words(source)) as book:
            saved = [book.save(draft) for draft in checked]
            close = [n for n in hits.notes(book.ledger, matches) if n.status == "active" and n.id != saved[0][0].id]
        ledger = book.ledger
        if len(checked) >= _BULK:
            self._finder.settle(ledger.head)
        return [Saved(row.record(ledger.now), twin, tuple(close[:_SIMILAR]), ledger.change) for row, twin in saved]

    def record(self, session: str, messages: Iterable[Any], *, at: When | None = None) -> int:
        """Append messages to a session, skipping those whose `id` it has. Returns how many were added."""
        ready, when = recording.prepared(read_all(messages)), times.micros(at, "at")
        with self._store.write() as ledger:
            ledger.begin("record")
            count = len(recording.record(ledger, session, self.project or "", ready, when))
        head = self._finder.embed_late(count)
        if count >= _BULK:
            self._finder.settle(head)
        return count

    # Finding

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        kind: Kind | None = None,
        scope: Scope | None = None,
        topic: str | Iterable[str] | None = None,
        tags: Iterable[str] = (),
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
    ) -> list[Hit]:
        """The notes and turns that match by words or by meaning, best first."""
        self._projects(scope)
        filter = Filter(
            times.now(),
            self.project or "",
            kind=None if kind is None else drafts.choice(kind, Kind, "kind"),
            scope=scope,
            topics=None if topic is None else frozenset(map(_folded, drafts.several(topic, "topic"))),
            tags=drafts.several(tags, "tags"),
            since=times.micros(since, "since"),
            until=times.micros(until, "until", end_of_day=True),
            as_of=times.micros(as_of, "as_of", end_of_day=True),
        )
        query, limit = drafts.query_of(query), drafts.count_of(limit, "limit")
        matches = self._finder.search(self._live.sync(), "search", query, filter, limit)
        with self._store.read() as ledger:
            return hits.hits(ledger, query, matches)

    def context(self, query: str | None = None, *, max_chars: int | None = None) -> str:
        """The block that opens a session (6,000 characters) or, for a message, up to five notes on it (1,500)."""
        room = drafts.count_of((6000 if query is None else 1500) if max_chars is None else max_chars, "max_chars")
        head = self._live.sync()
        if query is not None:
            filter = Filter(times.now(), self.project or "", "note", loadable=True)
            matches = self._finder.search(head, "bearing", drafts.query_of(query), filter, _RELEVANT)
            with self._store.read() as ledger:
                return context.relevant(hits.notes(ledger, matches), room)
        with self._store.read() as ledger:
            scopes = [rows.loadable(ledger, name, 50 + room // context.SHORTEST_LINE) for name in self._projects()]
            total, findings = map(sum, zip(*(rows.count(ledger, name) for name in self._projects()), strict=True))
        return context.opening([[row.record(ledger.now) for row in scope] for scope in scopes], total, findings, room)

    def notes(
        self, *, scope: Scope | None = None, topic: str | None = None, status: Status | None = "active"
    ) -> list[Note]:
        """The notes of the user scope and the open project, oldest first. A `status` of None means any."""
        self._live.sync()
        wanted = None if topic is None else _folded(drafts.plain(topic, "A topic"))
        with self._store.read() as ledger:
            found = rows.listed(ledger, self._projects(scope), status and drafts.choice(status, Status, "status"))
        return [row.record(ledger.now) for row in found if wanted is None or _folded(row.topic or "") == wanted]

    def get(self, id: str) -> Note:
        self._live.sync()
        with self._store.read() as ledger:
            return rows.get(ledger, id).record(ledger.now)

    def versions(self, id: str) -> list[Note]:
        """The note with all that it replaced and all that replaced it, oldest first."""
        self._live.sync()
        with self._store.read() as ledger:
            return [row.record(ledger.now) for row in rows.versions(ledger, rows.get(ledger, id))]

    def sessions(self) -> list[Session]:
        """The sessions of the open project and of none, the latest first."""
        with self._store.read() as ledger:
            return sessions.listed(ledger, self.project or "")

    def turns(self, session: str) -> list[Turn]:
        with self._store.read() as ledger:
            return sessions.turns(ledger, sessions.get(ledger, drafts.name_of(session, "A session's id")).id)

    def projects(self) -> list[str]:
        with self._store.read() as ledger:
            return list(projects.load(ledger))

    def path(self, scope: Scope = "user") -> Path:
        """The scope's Markdown file, which is created if need be."""
        return self._live.create(sheets.name_of(drafts.project_of(scope, self.project)))

    def _projects(self, scope: Scope | None = None) -> list[str]:
        if scope is not None:
            return [drafts.project_of(scope, self.project)]
        return ["", self.project] if self.project else [""]

    # Changing

    def update(
        self,
        id: str,
        *,
        topic: str | EllipsisType | None = ...,
        tags: Iterable[str] | EllipsisType = ...,
        scope: Scope | EllipsisType = ...,
        pinned: bool | EllipsisType = ...,
        expires: When | EllipsisType | None = ...,
    ) -> Note:
        """Change what is given, where None clears it. To change the text, `remember` with `replaces`."""
        fields: dict[str, Any] = {}
        if topic is not ...:
            fields["topic"] = drafts.topic_of(topic)
        if tags is not ...:
            fields["tags"] = rows.tags_json(drafts.tags_of(tags))
        if scope is not ...:
            fields["project"] = drafts.project_of(scope, self.project)
        if pinned is not ...:
            fields["pinned"] = int(bool(pinned))
        if expires is not ...:
            fields["expires"] = times.micros(expires, "expires")
        with self._live.writing("update") as book:
            return book.update(book.active(id), **fields).record(book.ledger.now)

    def forget(self, id: str) -> Note:
        """Stop loading and recalling a note. It stays as a version, and `unforget` brings it back."""
        with self._live.writing("forget") as book:
            return book.forget(id).record(book.ledger.now)

    def unforget(self, id: str) -> Note:
        with self._live.writing("unforget") as book:
            return book.unforget(id).record(book.ledger.now)

    def changes(self, *, limit: int = 20) -> list[Change]:
        """The latest changes that `undo` can name, newest first."""
        self._live.sync()
        with self._store.read() as ledger:
            return changes.recent(ledger, drafts.count_of(limit, "limit"))

    def undo(self, change: int | None = None) -> Change:
        """Reverse one write, hand edit or import, by default the last. Returns the change that was reversed."""
        with self._live.writing("undo") as book:
            return changes.undo(book, None if change is None else drafts.count_of(change, "change"))

    # The store as a whole

    def adopt(
        self,
        items: Iterable[transfer.Item],
        *,
        scope: Scope | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> transfer.Report:
        """Import what `byheart.formats` has read, as one change. Notes go to the open project, if there is one."""
        run = transfer.Import(self._live, self._finder, self.project, scope).run
        return run(items, dry_run=dry_run, progress=progress)

    def dump(self) -> Iterator[transfer.Record]:
        """Every project, note and session of the user, from one snapshot."""
        self._sync_every_project(self._warn)
        with closing(self._connect()) as own, Store(own).read() as ledger:  # this Memory stays usable meanwhile
            yield from transfer.everything(ledger)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the database to a new file. This is safe while others write."""
        self._sync_every_project(self._warn)
        self._store.database.backup(expanded(path))

    def reembed(self, embedder: Embedder | None = None, *, progress: Progress | None = None) -> None:
        """Embed every text that lacks a vector. Given another model, switch the store to it."""
        head = self._live.sync()
        self._finder.reembed(embedder or self._finder.embedder(head), progress)

    def check(self) -> Health:
        problems = self._store.database.damage()
        if not problems:
            self._sync_every_project(problems.append)
        with self._store.read() as ledger:
            counts = rows.count_active(ledger), sessions.count_turns(ledger), entries.count_unembedded(ledger)
        return Health(schema.FORMAT, ledger.head.model or DEFAULT_MODEL, *counts, tuple(dict.fromkeys(problems)))

    def _sync_every_project(self, warn: Callable[[str], object]) -> None:
        live = Live(self._store, self._folder, warn)
        found = [path.name.removesuffix(".md").removesuffix(".findings") for path in self._folder.glob("projects/*.md")]
        for name in {*self.projects(), *(name for name in found if file_name(name) == name)}:
            live.watch(projects.named(self._store, name))
        live.sync()


def _warn_once() -> Callable[[str], None]:
    return cache(lambda message: warnings.warn(message, ByheartWarning, stacklevel=3))


def _folded(topic: str) -> str:
    return " ".join(topic.split()).casefold()
