"""Join the store to the search index: embed texts, keep the index current, and rank."""

import threading
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from byheart.common import drafts
from byheart.common.entries import Filter, Match, Source
from byheart.common.terms import encode_terms
from byheart.errors import ByheartWarning, EmbeddingError, InvalidInputError, StorageError
from byheart.guard import secrets
from byheart.search.embedders import DEFAULT_MODEL, Embedder, load_embedder
from byheart.store import entries, rows, sessions
from byheart.store.entries import Encoded
from byheart.store.ledger import Head, Ledger, Store

if TYPE_CHECKING:
    from byheart.search.index import Index

Progress = Callable[[int], object]  # told how many more items are done

CACHE_BYTES = 256 * 1024 * 1024
_BULK = 200  # after a write of this many, the index is packed
_OVERHEAD = 32 * 1024  # the Python objects of an index, however small
_LATE_LIMIT = 2000  # how many unembedded texts one search will wait for
_BATCH = 256
_PACK_AFTER = 500  # entries outside the packed copy, or one in twenty if that is more


@dataclass
class _Cached:
    lock: threading.Lock = field(default_factory=threading.Lock)
    index: "Index | None" = None
    head: Head | None = None
    unpacked: int = 0
    unembedded: bool = False
    size: int = 0


class _Cache:
    """The process's indexes. The least recently used go first, but never the one in use."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._items: OrderedDict[str, _Cached] = OrderedDict()
        self._size = 0

    def get(self, address: str) -> _Cached:
        with self._lock:
            cached = self._items.get(address) or self._items.setdefault(address, _Cached())
            self._items.move_to_end(address)
            return cached

    def resize(self, address: str, cached: _Cached, size: int) -> None:
        with self._lock:
            if self._items.get(address) is cached:
                self._size += size - cached.size
                cached.size = size
            while self._size > CACHE_BYTES and len(self._items) > 1:
                self._size -= self._items.popitem(last=False)[1].size


_cache = _Cache()


class Finder:
    def __init__(self, store: Store, embedder: Embedder | None) -> None:
        if embedder is not None and not (hasattr(embedder, "name") and hasattr(embedder, "embed")):
            raise InvalidInputError('An embedder has a name and an embed method. Try OnnxEmbedder("org/model").')
        self._store, self._chosen = store, embedder
        self._warned = False

    def embedder(self, head: Head) -> Embedder:
        if self._chosen is None:
            return load_embedder(head.model or DEFAULT_MODEL)
        if head.model not in (None, self._chosen.name):
            raise InvalidInputError(
                f"This store was embedded with {head.model}, not {self._chosen.name}. Open it without an embedder, "
                "then change its model with `byheart doctor --model` or `memory.reembed()`."
            )
        return self._chosen

    def encode(self, head: Head, source: Source) -> Encoded:
        """A text's terms and, if the model can embed it, its vectors."""
        [vectors], model = self._vectors(head, [source])
        return Encoded(encode_terms(source), vectors, model)

    def _vectors(self, head: Head, sources: Sequence[Source]) -> tuple[list[bytes | None], str | None]:
        from byheart.search.vectors import encode_vectors

        vectors: list[bytes | None] = [None] * len(sources)
        spans, failures, model = [(0, len(sources))] if sources else [], 0, None
        while (
            spans and failures <= len(sources).bit_length() + 2
        ):  # halve around a bad text, but give up on a bad model
            start, end = spans.pop()
            try:
                model = (embedder := self.embedder(head)).name
                vectors[start:end], failures = encode_vectors(embedder, sources[start:end]), 0
            except EmbeddingError as error:
                self._warn(error)
                failures, middle = failures + 1, (start + end) // 2
                spans += [(middle, end), (start, middle)] if middle > start else []
        return vectors, model

    def embed_late(self, limit: int, progress: Progress | None = None) -> Head:
        """Embed up to `limit` of the texts that were stored without vectors, newest first."""
        before = 2**62
        while True:
            with self._store.read() as ledger:
                waiting = entries.unembedded(ledger, min(limit, _BATCH), before)
                sources = _sources(ledger, list(waiting))
            vectors, model = self._vectors(ledger.head, list(sources.values())) if sources else ([], None)
            head = self.fill(model, [(seq, waiting[seq], found) for seq, found in zip(sources, vectors, strict=True)])
            if head is None:
                return ledger.head
            if progress:
                progress(len(waiting))
            limit, before = limit - len(waiting), min(waiting)
            if limit <= 0:
                return head

    def fill(self, model: str | None, late: Iterable[tuple[int, int, bytes | None]]) -> Head | None:
        """Store vectors, each with the seq and revision of its entry. Returns None if none was stored."""
        if ready := [(seq, rev, vectors) for seq, rev, vectors in late if vectors]:
            with suppress(StorageError):  # the texts are safe, and a search must work on a full disk
                with self._store.write(durable=False) as ledger:
                    ledger.begin("embed")
                    for seq, rev, vectors in ready:
                        entries.fill(ledger, seq, rev, vectors, model)
                return ledger.head
        return None

    def absorb(self, count: int) -> None:
        """Make the texts of the last write findable by meaning."""
        head = self.embed_late(count)
        if count >= _BULK:
            self.settle(head)

    def reembed(self, head: Head, new: Embedder | None, progress: Progress | None) -> None:
        from byheart.search.vectors import encode_vectors

        encode_vectors(new or self.embedder(head), [Source("note", "A trial, which raises if the model is broken.")])
        if new:
            with self._store.write() as ledger:
                ledger.begin("embed")
                entries.change_model(ledger, new.name)
            self._chosen = new
        self.settle(self.embed_late(2**62, progress))

    def search(
        self, head: Head, how: Literal["search", "bearing"], text: str, filter: Filter, limit: int
    ) -> list[Match]:
        from byheart.search.query import Query

        text = secrets.redact(drafts.query_of(text))  # the embedder may be a service
        index, unembedded = self._index(head)
        if unembedded:
            index, _ = self._index(self.embed_late(_LATE_LIMIT))
        if not len(index) or not limit:
            return []
        rank = index.search if how == "search" else index.bearing
        try:
            return rank(Query(text, self.embedder(head)), filter, limit)
        except EmbeddingError as error:
            self._warn(error)
            return rank(Query(text, None), filter, limit)

    def similar(self, head: Head, encoded: Encoded, filter: Filter, limit: int) -> list[Match]:
        index, unembedded = self._index(head)
        if unembedded and encoded.vectors:
            index, _ = self._index(self.embed_late(_BATCH))
        return index.similar(encoded.terms, encoded.vectors, filter, limit)

    def settle(self, head: Head) -> None:
        """Bring the index up to date. After a large write, that leaves a packed copy for the next process."""
        self._index(head)

    def _index(self, head: Head) -> tuple["Index", bool]:
        """An index that is at least as new as `head`, and whether some texts still lack vectors."""
        address = self._store.database.address
        cached = _cache.get(address)
        with cached.lock:
            if cached.index is None or cached.head is None or cached.head.stamp != head.stamp:
                with self._store.read() as ledger:
                    cached.index = _caught_up(ledger, cached)
                if cached.unpacked > max(_PACK_AFTER, len(cached.index) // 20):
                    self._pack(cached.index, ledger.head)
                    cached.unpacked = 0
                _cache.resize(address, cached, cached.index.nbytes + _OVERHEAD)
            return cached.index, cached.unembedded

    def _pack(self, index: "Index", head: Head) -> None:
        with suppress(StorageError), self._store.write(durable=False) as ledger:  # a search must work on a full disk
            if ledger.head.epoch == head.epoch:  # or it would bring back what has just been erased
                entries.save_pack(ledger, head.revision, index.pack())

    def _warn(self, error: EmbeddingError) -> None:
        if not self._warned:
            self._warned = True
            message = f"{error} Meanwhile text is stored and found by its words, and it will be embedded later."
            warnings.warn(message, ByheartWarning, stacklevel=2)


def _caught_up(ledger: Ledger, cached: _Cached) -> "Index":
    from byheart.search.index import Index

    index, last = cached.index, cached.head
    cached.index = None  # until it is whole again, should this be interrupted
    if index is not None and last and last.epoch == ledger.head.epoch and ledger.knows(last.revision, last.stamp):
        revision = last.revision
    else:
        revision, parts = entries.load_pack(ledger)
        index, cached.unpacked = Index.unpack(parts) if parts else None, 0
        if index is None:
            index, revision = Index(), 0
    for page in entries.since(ledger, revision):
        index.add(page)
        cached.unpacked += len(page)
    cached.head, cached.unembedded = ledger.head, bool(entries.unembedded(ledger, 1, 2**62))
    return index


def _sources(ledger: Ledger, seqs: list[int]) -> dict[int, Source]:
    notes = {seq: row.source() for seq, row in rows.by_seq(ledger, seqs).items()}
    turns = sessions.by_seq(ledger, (seq for seq in seqs if seq not in notes))
    return notes | {seq: Source("turn", turn.text, turn.name or "") for seq, turn in turns.items()}
