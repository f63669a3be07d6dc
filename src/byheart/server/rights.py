"""What a token's bearer may do. Every rule for an agent's token is here."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NoReturn

from byheart.common import drafts
from byheart.common.messages import read_all
from byheart.common.times import When
from byheart.core import history, recording
from byheart.errors import InvalidInputError, NotFoundError
from byheart.guard import notes as guard
from byheart.memory import Memory
from byheart.records import Note, Saved
from byheart.server.problems import ForbiddenError
from byheart.store import origins, rows
from byheart.store.ledger import Ledger
from byheart.tools import Tools

# Inherited as they are, since they show no held note and change nothing. A test fails for any public method of
# `Memory` that is neither here nor in `AgentMemory`.
OPEN = {"close", "context", "messages", "projects", "recall", "sessions", "turns", "waiting"}


def _closed(name: str) -> Callable[..., NoReturn]:
    return lambda *arguments, **options: _refuse(f"use `{name}`")


class ServedMemory(Memory):
    """A person's: all of `Memory`, with a `record` that is safe to send twice."""

    def record(self, session: str, messages: Iterable[Any], *, at: When | None = None, key: str | None = None) -> int:
        """Messages without an id take one from `key`, so that the session can tell that it has them."""
        read = [m if m.id else m._replace(id=_id(key, place)) for place, m in enumerate(read_all(messages))]
        return self._record(session, read, at)

    def page(self, offset: int = 0, limit: int | None = None, **filters: Any) -> list[Note]:
        """A part of what `notes` gives."""
        with self.core.listing(**filters) as notes:
            return list(islice(islice(filter(self._lists, notes), offset, None), limit))

    def _lists(self, note: Note) -> bool:
        return True


class AgentMemory(ServedMemory):
    """An agent's: it cannot speak for the person, overrule them, or see what waits for them."""

    adopt = _closed("adopt")
    approve = _closed("approve")
    backup = _closed("backup")
    changes = _closed("changes")
    check = _closed("check")
    dump = _closed("dump")
    erase = _closed("erase")
    erase_all = _closed("erase_all")
    erase_session = _closed("erase_session")
    hold = _closed("hold")
    path = _closed("path")
    reembed = _closed("reembed")
    review = _closed("review")
    undo = _closed("undo")
    unforget = _closed("unforget")
    update = _closed("update")

    def remember(self, text: str, **options: Any) -> Saved:
        return _without_held_labels(super().remember(**self._as_agent({"text": text, **options})))

    def remember_many(self, items: Iterable[str | Mapping[str, Any]]) -> list[Saved]:
        checked = [self._as_agent(item if isinstance(item, Mapping) else {"text": item}) for item in items]
        return list(map(_without_held_labels, super().remember_many(checked)))

    def _as_agent(self, item: Mapping[str, Any]) -> dict[str, Any]:
        if item.get("origin") == "person":
            _refuse("give the origin `person`")
        if item.get("pinned") or item.get("not_a_secret"):
            _refuse("pin a note, or say that it holds no secret")
        for id in drafts.several(item.get("replaces"), "replaces"):
            _refuse_pinned(self.get(id))  # the store checks again, under its lock
        return {**item, "origin": "external" if self.core.is_finding(item["text"]) else item.get("origin", "agent")}

    def get(self, id: str) -> Note:
        return _shown(super().get(id))

    def notes(self, **filters: Any) -> list[Note]:
        return self.page(**filters)

    def page(self, offset: int = 0, limit: int | None = None, **filters: Any) -> list[Note]:
        if filters.get("status") == "held":
            _refuse("see held notes")
        return super().page(offset, limit, **filters)

    def _lists(self, note: Note) -> bool:
        return note.origin != "external" and not _is_held(note)

    def versions(self, id: str) -> list[Note]:
        return [note for note in super().versions(self.get(id).id) if not _is_held(note)]

    def forget(self, id: str) -> Note:
        with self._live.writing("forget") as book:
            _refuse_pinned(_shown(rows.get(book.ledger, id).record(book.ledger.now)))
            return book.forget(id).record(book.ledger.now)

    def _append(self, ledger: Ledger, session: str, ready: recording.Prepared, at: int | None) -> list[int]:
        _refuse_intruding(ledger, session)
        if any((message.id or "").startswith(history.OWN) for message in ready.messages):
            _refuse(f"record a turn whose id starts with {history.OWN}")  # such as the prompt of byheart's own agent
        seqs = super()._append(ledger, session, ready, at)
        origins.disown(ledger, seqs)
        return seqs

    def compact(self, session: str, summary: str, *, keep: int) -> None:
        with self._store.read() as ledger:
            _refuse_intruding(ledger, session)
        super().compact(session, summary, keep=keep)

    def tools(self, *, session: str | None = None, trusted: Iterable[str] = ()) -> Tools:
        if drafts.several(trusted, "trusted"):
            _refuse("say which tools are trusted")
        if session is not None:
            with self._store.read() as ledger:
                _refuse_intruding(ledger, session)
        return super().tools(session=session)


def _id(key: str | None, place: int) -> str:
    if not key:
        raise InvalidInputError(
            "Give each message an id, or send an Idempotency-Key header, so that a retry cannot record it twice."
        )
    return hashlib.sha256(f"{place} {key}".encode()).hexdigest()[:20]


def _refuse(what: str) -> NoReturn:
    raise ForbiddenError(f"An agent's token cannot {what}. Ask the user, who can with a person's token.")


def _refuse_pinned(note: Note) -> None:
    if note.pinned:
        _refuse("change a pinned note")


def _refuse_intruding(ledger: Ledger, session: str) -> None:
    """What it added there would be replayed as part of the person's own conversation."""
    if origins.person_spoke(ledger, drafts.name_of(session, "A session's id")):
        _refuse("write to a session that a person recorded")


def _is_held(note: Note) -> bool:
    """Dropping or replacing a held note does not make it fit to show."""
    if note.status in ("active", "held"):
        return note.status == "held"
    return guard.steers(note)


def _shown(note: Note) -> Note:
    if _is_held(note):
        raise NotFoundError(f"There is no note with the id {note.id}. List or recall notes to see their ids.")
    return note


def _without_held_labels(saved: Saved) -> Saved:
    """The text of a held duplicate is the caller's own, but its topic and tags are another writer's."""
    held = saved.duplicate and saved.note.status == "held"
    return replace(saved, note=replace(saved.note, topic=None, tags=())) if held else saved
