"""Keyed notes: texts kept exactly under a key, and versioned, screened and searchable like any note.

A key has at most one current note in a scope. Its topic is the key, so that recall and review show where it belongs.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from byheart.common import drafts, times
from byheart.common.drafts import Draft
from byheart.common.entries import Filter
from byheart.common.times import When
from byheart.core import Core
from byheart.guard import notes as guard
from byheart.records import Origin, Scope
from byheart.store import keys, rows
from byheart.store.keys import Listed
from byheart.store.ledger import Ledger
from byheart.store.notes import Notebook
from byheart.store.rows import NoteRow


class Keyed:
    """The keyed notes of one scope: by default the open project, if there is one."""

    def __init__(self, core: Core, scope: Scope | None = None) -> None:
        self._core = core
        self._project = core.project if scope is None else drafts.project_of(scope, core.project)

    @contextmanager
    def reading(self) -> Iterator["Reader"]:
        with self._core.store.read() as ledger:
            yield Reader(ledger, self._project)

    @contextmanager
    def writing(self, origin: Origin, session: str | None = None) -> Iterator["Writer"]:
        """One change, all or nothing. It holds the user's lock, so that reading and then writing loses no update."""
        with self._core.live.writing("store") as book:
            first = book.ledger.head.seq
            yield Writer(book, self._project, origin, session)
        if added := book.ledger.head.seq - first:
            self._core.finder.absorb(added)

    def search(self, query: str, seqs: Iterable[int], limit: int) -> dict[int, float]:
        """The scores of those among these notes that match best, by seq and best first."""
        filter = Filter(times.now(), self._project, "note", seqs=tuple(seqs))
        matches = self._core.finder.search(self._core.live.sync(), "search", query, filter, limit)
        return {match.seq: match.score for match in matches}


class Reader:
    """Sees current notes only: none that is held, expired, replaced or forgotten."""

    def __init__(self, ledger: Ledger, project: str) -> None:
        self._ledger, self._project = ledger, project

    def get(self, key: str) -> NoteRow | None:
        found = keys.at(self._ledger, self._project, drafts.key_of(key))
        return next((row for row in found if row.status_at(self._ledger.now) == "active"), None)

    def under(self, prefix: str) -> list[Listed]:
        return keys.under(self._ledger, self._project, drafts.key_of(prefix))

    def load(self, seqs: Sequence[int]) -> list[NoteRow]:
        """These notes in this order, whatever their status, but for any that was erased a moment ago."""
        return rows.in_order(self._ledger, seqs)


class Writer(Reader):
    def __init__(self, book: Notebook, project: str, origin: Origin, session: str | None) -> None:
        super().__init__(book.ledger, project)
        self._book, self._origin, self._session = book, origin, session

    def put(self, key: str, text: str, *, tags: Iterable[str] = (), expires: When | None = None) -> NoteRow:
        """Store a new version. If that is held, the current one stays until a person approves it."""
        draft, old = self._draft(key, text, self._origin, tags, expires), self.get(key)
        if old and (old.text, rows.tags_of(old.tags)) == (text, draft.tags):  # a copy of a finding is still a finding
            if old.expires != draft.expires:
                self._refuse_changing(old)
            return self._book.update(old, expires=draft.expires)
        return self._save(draft, keys.at(self._ledger, self._project, key))

    def revise(self, old: NoteRow, *, key: str | None = None, text: str | None = None) -> NoteRow:
        """Store a version that is made from the old one, and so is a finding if that was."""
        origin = "external" if old.origin == "external" else self._origin
        text = old.text if text is None else text
        draft = self._draft(key or old.key or "", text, origin, rows.tags_of(old.tags), times.moment(old.expires))
        return self._save(draft, [old])

    def extend(self, row: NoteRow, expires: When) -> None:
        """Put off the expiry of a note, if it is still the current one."""
        if (current := self.get(row.key or "")) and current.seq == row.seq:
            self._book.update(current, expires=times.expiry(expires))

    def delete(self, key: str) -> None:
        if row := self.get(key):
            self._refuse_changing(row)
            self._book.forget(row.id)

    def _draft(self, key: str, text: str, origin: Origin, tags: Iterable[str], expires: When | None) -> Draft:
        return guard.draft(
            text, project=self._project, key=key, topic=key[: drafts.MAX_LABEL], tags=tags, expires=expires,
            origin=origin, session=self._session,
        )  # fmt: skip

    def _save(self, draft: Draft, replaced: Sequence[NoteRow]) -> NoteRow:
        for old in replaced:
            if old.status_at(self._ledger.now) == "active":
                self._refuse_changing(old)
        if draft.status == "held":
            waiting = keys.at(self._ledger, self._project, draft.key or "", "held")
            return next((row for row in waiting if row.text == draft.text), None) or self._book.save(draft)[0]
        return self._book.save(draft._replace(replaces=tuple(old.id for old in replaced)))[0]

    def _refuse_changing(self, row: NoteRow) -> None:
        guard.refuse_retiring(row.record(self._ledger.now), self._origin)
