"""The search index of one user. It lives in the process and is derived from the store."""

import sys
import threading
from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np

from byheart.entries import Entry, Filter, Match
from byheart.search.arrays import Array, top
from byheart.search.postings import FULL
from byheart.search.query import Query, telling_terms
from byheart.search.shelf import Shelf
from byheart.search.vectors import decode_vectors, unit

_LAYOUT = f"1 {sys.byteorder}".encode()  # raise the number when the arrays, the cues or BM25's constants change
_BATCH = 4096  # entries added at a time, which bounds the memory that adding takes


class Index:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._notes = Shelf("note")
        self._turns = Shelf("turn")
        self._shelves = (self._notes, self._turns)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._notes) + len(self._turns)

    @property
    def nbytes(self) -> int:
        with self._lock:
            return self._notes.nbytes + self._turns.nbytes

    def add(self, entries: Iterable[Entry]) -> None:
        """Add new entries and update known ones. They come sorted by seq."""
        waiting = iter(entries)
        with self._lock:
            while batch := {entry.seq: entry for entry in islice(waiting, _BATCH)}:
                for shelf in self._shelves:
                    if own := [entry for entry in batch.values() if entry.kind == shelf.kind]:
                        shelf.add(own)

    def search(self, query: Query, filter: Filter, limit: int) -> list[Match]:
        """The best entries, without those that match neither by words nor by meaning."""
        return self._rank(query.terms, query.embed(), filter, 0.1)[:limit]

    def bearing(self, query: Query, filter: Filter, limit: int) -> list[Match]:
        """Only the notes that bear on a message."""
        return self._rank(query.terms, query.embed(), filter, 0.2)[:limit]

    def similar(self, terms: bytes, vectors: bytes | None, filter: Filter, limit: int) -> list[Match]:
        """The notes close to a new one, which it may be meant to replace."""
        vector = unit(decode_vectors([vectors])[0].mean(axis=0, dtype=np.float32)) if vectors else None
        telling = telling_terms(np.frombuffer(terms, "<u4").tolist())
        return self._rank(telling, vector, filter._replace(kind="note"), 0.4)[:limit]

    def pack(self) -> dict[str, bytes]:
        """A copy that `unpack` loads far faster than the entries can be added."""
        with self._lock:
            return {"layout": _LAYOUT} | self._notes.pack() | self._turns.pack()

    @classmethod
    def unpack(cls, parts: Mapping[str, bytes]) -> "Index | None":
        """The index that was packed, or None if another version packed it."""
        if parts.get("layout") != _LAYOUT:
            return None
        index = cls()
        for shelf in index._shelves:
            shelf.load(parts)
        return index

    def _rank(self, terms: Array, vector: Array | None, filter: Filter, floor: float) -> list[Match]:
        matches = []
        with self._lock:
            for shelf in self._shelves:
                if filter.kind not in (None, shelf.kind):
                    continue
                visible = shelf.visible(filter)
                rows, strengths, counts = shelf.postings.find(terms)
                rarity = np.log((len(shelf) + 1) / (counts + 0.5))
                weights = (rarity / (rarity.sum() or 1)).repeat(counts) * strengths / FULL
                words = np.bincount(rows, weights, len(visible)) * visible
                meaning = np.zeros(len(visible))
                if shelf.space and vector is not None:
                    parts = shelf.space.shortlist(vector, visible, 512)
                    np.maximum.at(meaning, shelf.space.rows[parts], shelf.space.cosines(parts, vector))
                for row in top((words + meaning) * ((words > 0) | (meaning > floor)), 200):
                    reasons = {"words": float(words[row]), "meaning": float(meaning[row])}
                    matches.append(Match(int(shelf.table["seq"][row]), sum(reasons.values()), reasons))
        return sorted(matches, key=lambda match: (match.score, match.seq), reverse=True)
