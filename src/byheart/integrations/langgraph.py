"""A LangGraph `BaseStore`, whose items are keyed notes."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from byheart.common import drafts, extras, times
from byheart.core.keyed import Keyed, Reader
from byheart.errors import InvalidInputError
from byheart.integrations import langgraph_items as items
from byheart.memory import Memory
from byheart.records import Scope
from byheart.store import rows
from byheart.store.keys import Listed
from byheart.store.rows import NoteRow
from byheart.tools import Tools

with extras.needs("langgraph"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        TTLConfig,
        validate_op_namespace,
    )

    from byheart.integrations.langgraph_state import running_thread

# Tags, which keep an item's options
_UNINDEXED = "unindexed"
_TTL = "ttl="

_HELD = "An item reads like an attempt to steer an agent, so its put has no effect until `byheart review` approves it."
_FINDING = (
    "An item was put after its thread had read outside content, so other threads will not see it until "
    "`byheart review` approves it. Name the tools whose results you vouch for in MemoryStore(trusted=...)."
)


class MemoryStore(BaseStore):
    """Inside a graph, it reads the state's `messages_key` to see whether the thread has read outside content."""

    supports_ttl = True

    def __init__(
        self,
        memory: Memory,
        *,
        trusted: Iterable[str] = (),
        messages_key: str | None = "messages",
        scope: Scope | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        self._core, self._keyed = memory.core, Keyed(memory.core, scope)
        self._trusted, self._messages_key = drafts.several(trusted, "trusted"), messages_key
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch. Its writes are one change: all of them, or none."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        session, conversation = running_thread(self._messages_key)
        watch = Tools(self._core, session, self._trusted)
        watch.follow(conversation)
        batch = _Batch(self._keyed, watch)
        results = list(map(batch.answer, ops))
        for row in batch.commit():
            if row.status == "held" or row.origin == "external":
                self._core.warn(_HELD if row.status == "held" else _FINDING)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))


class _Batch:
    def __init__(self, keyed: Keyed, watch: Tools) -> None:
        self._keyed, self._watch = keyed, watch
        self._puts: dict[str, PutOp] = {}
        self._refreshed: list[tuple[NoteRow, float]] = []

    def answer(self, op: Op) -> Result:
        match op:
            case PutOp():
                self._puts[items.key_of(op.namespace, op.key)] = op
                return None
            case GetOp():
                return self._get(op)
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._namespaces(op)
        raise InvalidInputError(f"A store cannot run a {type(op).__name__}. Use LangGraph's own operations.")

    def commit(self) -> list[NoteRow]:
        """Returns the notes that were put."""
        if not self._puts and not self._refreshed:
            return []
        written = []
        with self._keyed.writing(self._watch.writer, self._watch.session) as notes:
            for row, minutes in self._refreshed:
                notes.extend(row, _after(minutes))
            for key, op in self._puts.items():
                if op.value is None:
                    notes.delete(key)
                    continue
                tags = [_UNINDEXED] * (op.index is False) + [f"{_TTL}{op.ttl}"] * (op.ttl is not None)
                expires = None if op.ttl is None else _after(op.ttl)
                written.append(notes.put(key, items.text_of(op.value), tags=tags, expires=expires))
        return written

    def _get(self, op: GetOp) -> Item | None:
        with self._keyed.reading() as notes:
            row = notes.get(items.key_of(op.namespace, op.key)) if op.namespace else None
            if not row or not self._shows(row):
                return None
            [item] = self._items(notes, [row], {}, refresh=op.refresh_ttl)
        return Item(**{field: getattr(item, field) for field in Item.__slots__})

    def _search(self, op: SearchOp) -> list[SearchItem]:
        start = drafts.count_of(op.offset, "offset")
        end = start + drafts.count_of(op.limit, "limit")
        with self._keyed.reading() as notes:
            listed = list(filter(self._shows, notes.under(items.prefix_of(op.namespace_prefix))))
            seqs = [note.seq for note in listed]
            if op.filter:
                seqs = [row.seq for row in notes.load(seqs) if items.fits(items.value_of(row.text), op.filter)]
        scores = {}
        if op.query and seqs:
            unindexed = {note.seq for note in listed if _UNINDEXED in rows.tags_of(note.tags)}
            scores = self._keyed.search(op.query, set(seqs) - unindexed, end)
            seqs = list(dict.fromkeys([*scores, *seqs]))  # as in other stores, a query orders and does not exclude
        with self._keyed.reading() as notes:
            return self._items(notes, notes.load(seqs[start:end]), scores, refresh=op.refresh_ttl)

    def _namespaces(self, op: ListNamespacesOp) -> list[tuple[str, ...]]:
        with self._keyed.reading() as notes:
            found = {items.place_of(note.key)[0] for note in notes.under(items.prefix_of(())) if self._shows(note)}
        conditions = op.match_conditions or ()
        found = {labels for labels in found if all(items.lies_at(labels, *condition) for condition in conditions)}
        return sorted({labels[: op.max_depth] for labels in found})[op.offset : op.offset + op.limit]

    def _shows(self, note: NoteRow | Listed) -> bool:
        """A value cannot carry a label, and often goes into a prompt. So only its own thread sees a finding."""
        own = note.session is not None and (self._watch.writer, self._watch.session) == ("external", note.session)
        return note.origin != "external" or own

    def _items(
        self, notes: Reader, found: Sequence[NoteRow], scores: dict[int, float], *, refresh: bool
    ) -> list[SearchItem]:
        began = {first.seq: first.at for first in notes.load([row.place for row in found])}
        for row in found if refresh else ():
            tags = rows.tags_of(row.tags)
            self._refreshed += [(row, float(tag.removeprefix(_TTL))) for tag in tags if tag.startswith(_TTL)]
        return [
            SearchItem(
                *items.place_of(row.key or ""), items.value_of(row.text), times.moment(began.get(row.place, row.at)),
                times.moment(row.at), scores.get(row.seq),
            )
            for row in found
        ]  # fmt: skip


def _after(minutes: float) -> datetime:
    return times.moment(times.now()) + timedelta(minutes=minutes)
