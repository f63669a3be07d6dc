"""`Memory`: check the input, then change the store, then the Markdown. The index follows by itself."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from types import EllipsisType
from typing import Any, Self

from byheart import context
from byheart.common import drafts, times
from byheart.common.entries import Filter
from byheart.common.home import expanded
from byheart.common.items import Item, Record, Report
from byheart.common.messages import Message, read_all
from byheart.common.times import When
from byheart.core import DEFAULT_USER, Core, Location, history, recording
from byheart.core.finder import Progress
from byheart.errors import InvalidInputError, SecretError
from byheart.guard import notes as guard
from byheart.guard import secrets
from byheart.records import (
    Change,
    Erased,
    Health,
    Hit,
    Kind,
    Note,
    Origin,
    Pending,
    Saved,
    Scope,
    Session,
    Status,
    Turn,
)
from byheart.search.embedders import DEFAULT_MODEL, Embedder
from byheart.store import changes, entries, projects, rows, schema, sessions, sheets
from byheart.store.ledger import Ledger
from byheart.store.sessions import Said
from byheart.tools import Tools
from byheart.upkeep import erasure, review, transfer

_ITEM_KEYS = {"text", "scope", "topic", "tags", "replaces", "pinned", "at", "expires", "origin", "not_a_secret"}


class Memory:
    """One user's notes and sessions. Safe to share between threads, and cheap to open.

    `home` is a folder or a postgresql:// URL. `project` is a name, or a `Path` inside its git repository.
    """

    def __init__(
        self,
        home: Location | None = None,
        *,
        user: str = DEFAULT_USER,
        project: Location | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self.core = core = Core(home, user, project, embedder)  # for byheart's own ways in; not public
        self._store, self._live, self._finder = core.store, core.live, core.finder
        self.home, self.user, self.project = core.home, str(user), core.project or None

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
        draft = self.core.draft(
            text, scope=scope, topic=topic, tags=tags, replaces=replaces, pinned=pinned, at=at, expires=expires,
            origin=origin, not_a_secret=not_a_secret,
        )  # fmt: skip
        return self.core.save(draft)

    def remember_many(self, items: Iterable[str | Mapping[str, Any]]) -> list[Saved]:
        """Save texts, or dicts of `remember`'s arguments: all of them or none. `similar` is left empty."""
        if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
            raise InvalidInputError("remember_many takes a list. For one note, use remember.")
        checked = []
        for number, item in enumerate(items, 1):
            arguments = item if isinstance(item, Mapping) else {"text": item}
            try:
                if "text" not in arguments or arguments.keys() - _ITEM_KEYS:
                    raise InvalidInputError(f"Give a text, and no keys but {', '.join(sorted(_ITEM_KEYS))}.")
                checked.append(self.core.draft(**arguments))
            except (InvalidInputError, SecretError) as error:
                raise type(error)(f"Item {number}: {error}") from None
        return self.core.save_many(checked)

    def record(self, session: str, messages: Iterable[Any], *, at: When | None = None) -> int:
        """Append messages to a session, skipping those whose `id` it has. Returns how many were added."""
        return self._record(session, read_all(messages), at)

    def _record(self, session: str, messages: Iterable[Message], at: When | None) -> int:
        ready, when = recording.prepared(messages), times.micros(at, "at")
        with self._store.write() as ledger:
            ledger.begin("record")
            count = len(self._append(ledger, session, ready, when))
        self._finder.absorb(count)
        return count

    def _append(self, ledger: Ledger, session: str, ready: recording.Prepared, at: int | None) -> list[int]:
        return recording.record(ledger, session, self.project or "", ready, at)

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
        self.core.projects(scope)
        filter = Filter(
            times.now(),
            self.project or "",
            kind=None if kind is None else drafts.choice(kind, Kind, "kind"),
            scope=scope,
            topics=None if topic is None else frozenset(map(drafts.folded, drafts.several(topic, "topic"))),
            tags=drafts.several(tags, "tags"),
            since=times.micros(since, "since"),
            until=times.micros(until, "until", end_of_day=True),
            as_of=times.micros(as_of, "as_of", end_of_day=True),
        )
        return self.core.search(query, filter, drafts.count_of(limit, "limit"))

    def context(self, query: str | None = None, *, max_chars: int | None = None) -> str:
        """The block that opens a session (6,000 characters) or, for a message, up to five notes on it (1,500)."""
        room = drafts.count_of((6000 if query is None else 1500) if max_chars is None else max_chars, "max_chars")
        if query is not None:
            return context.relevant(self.core.bearing_on(query), room)
        self._live.sync()
        with self._store.read() as ledger:
            scopes = [rows.loadable(ledger, name, 50 + room // context.SHORTEST_LINE) for name in self.core.projects()]
            total, findings = map(sum, zip(*(rows.count(ledger, name) for name in self.core.projects()), strict=True))
        return context.opening([[row.record(ledger.now) for row in scope] for scope in scopes], total, findings, room)

    def notes(
        self, *, scope: Scope | None = None, topic: str | None = None, status: Status | None = "active"
    ) -> list[Note]:
        """The notes of the user scope and the open project, oldest first. A `status` of None means any."""
        with self.core.listing(scope=scope, topic=topic, status=status) as notes:
            return list(notes)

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
            return sessions.turns(ledger, sessions.get(ledger, session).id)

    def projects(self) -> list[str]:
        with self._store.read() as ledger:
            return list(projects.load(ledger))

    def path(self, scope: Scope = "user") -> Path:
        """The scope's Markdown file, which is created if need be."""
        return self._live.create(sheets.name_of(drafts.project_of(scope, self.project)))

    def messages(self, session: str) -> list[dict[str, Any]]:
        """A session's history, ready to send to the provider that it came from."""
        with self._store.read() as ledger:
            return history.of(ledger, sessions.get(ledger, session))

    def compact(self, session: str, summary: str, *, keep: int) -> None:
        """From now on, `messages` gives this summary in place of the turns before position `keep`."""
        text, keep = secrets.redact(drafts.note_text(summary, drafts.MAX_KEYED_NOTE)), drafts.count_of(keep, "keep")
        with self._store.write() as ledger:
            known = sessions.get(ledger, session)
            ledger.begin("record")
            message = history.summary(text, min(keep, known.turns), outside=known.outside)
            sessions.append(ledger, session, "", [Said(message, "external" if known.outside else "agent")], None)

    def hold(self, session: str) -> AbstractContextManager[None]:
        """Claim a session for a `with` block. It fails at once if another holds it, and a kill releases it."""
        return self._store.database.hold(drafts.name_of(session, "A session's id"))

    def tools(self, *, session: str | None = None, trusted: Iterable[str] = ()) -> Tools:
        """The five tools for one conversation. Results of the `trusted` tools are not outside content."""
        return Tools(self.core, session, trusted)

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
            guard.refuse_secrets("The topic", topic)
        if tags is not ...:
            fields["tags"] = rows.tags_json(tags := drafts.tags_of(tags))
            guard.refuse_secrets("A tag", *tags)
        if scope is not ...:
            fields["project"] = drafts.project_of(scope, self.project)
        if pinned is not ...:
            fields["pinned"] = int(bool(pinned))
        if expires is not ...:
            fields["expires"] = times.expiry(expires)
        with self._live.writing("update") as book:
            return book.update(book.active(id), **fields).record(book.ledger.now)

    def forget(self, id: str) -> Note:
        """Stop loading and recalling a note. It stays as a version, and `unforget` brings it back."""
        with self._live.writing("forget") as book:
            return book.forget(id).record(book.ledger.now)

    def unforget(self, id: str) -> Note:
        with self._live.writing("unforget") as book:
            row = rows.get(book.ledger, id)
            status: Status = "held" if guard.steers(row.record(book.ledger.now)) else "active"
            return book.unforget(row, status).record(book.ledger.now)

    def review(self) -> list[Pending]:
        """The held notes, findings and likely duplicates that wait for a person."""
        return review.pending(self.core)

    def waiting(self) -> int:
        """How many held notes and findings wait for a person."""
        self._live.sync()
        with self._store.read() as ledger:
            return len(rows.awaiting(ledger, self.core.projects()))

    def approve(self, id: str) -> Note:
        """Vouch for a finding or a held note, as a person. Never let a model decide to call this."""
        with self._live.writing("approve") as book:
            return book.update(book.active(id), origin="person", status="active", reviewed=1).record(book.ledger.now)

    def changes(self, *, limit: int = 20) -> list[Change]:
        """The latest changes that `undo` can name, newest first."""
        self._live.sync()
        with self._store.read() as ledger:
            return changes.recent(ledger, drafts.count_of(limit, "limit"))

    def undo(self, change: int | None = None) -> Change:
        """Reverse one write, hand edit or import, by default the last. Returns the change that was reversed."""
        with self._live.writing("undo") as book:
            return changes.undo(book, None if change is None else drafts.count_of(change, "change"))

    # Erasing, which cannot be undone

    def erase(self, id: str, *, everywhere: bool = False, dry_run: bool = False) -> Erased:
        """Remove every byte of a note, its versions and byheart's own copies of them.

        Other notes and turns that say the same are named in the result or, with `everywhere`, erased too.
        """
        return erasure.preview(self.core, id) if dry_run else erasure.note(self.core, id, everywhere=everywhere)

    def erase_session(self, session: str) -> Erased:
        """Remove every byte of a session. The notes that were saved in it stay, and are named in the result."""
        return erasure.session(self.core, drafts.name_of(session, "A session's id"))

    def erase_all(self) -> None:
        """Remove every note, session, project and Markdown file of the user."""
        erasure.everything(self.core)

    # The store as a whole

    def adopt(
        self,
        items: Iterable[Item],
        *,
        scope: Scope | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Report:
        """Import what `byheart.formats` has read, as one change. Notes go to the open project, if there is one."""
        run = transfer.Import(self._live, self._finder, self.project, scope).run
        return run(items, dry_run=dry_run, progress=progress)

    def dump(self) -> Iterator[Record]:
        """Every project, note and session of the user, from one snapshot."""
        self.core.every_file()
        with self._store.snapshot() as ledger:
            yield from transfer.everything(ledger)

    def backup(self, path: Location) -> None:
        """Copy the database to a new file. This is safe while others write."""
        self.core.every_file()
        self._store.database.backup(expanded(path))

    def reembed(self, embedder: Embedder | None = None, *, progress: Progress | None = None) -> None:
        """Embed every text that lacks a vector. Given a model, embed them all with it, and keep to it."""
        self._finder.reembed(self._live.sync(), embedder, progress)

    def check(self) -> Health:
        problems = self._store.database.damage()
        if not problems:
            self.core.every_file(problems.append)
        with self._store.read() as ledger:
            counts = rows.count_active(ledger), sessions.count_turns(ledger), entries.count_unembedded(ledger)
        return Health(schema.FORMAT, ledger.head.model or DEFAULT_MODEL, *counts, tuple(dict.fromkeys(problems)))
