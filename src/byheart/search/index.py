"""The search index of one user. It lives in the process and is derived from the store."""

import sys
import threading
from collections.abc import Iterable
from itertools import islice

from byheart.common.entries import Entry, Filter, Match
from byheart.search.arrays import Packed
from byheart.search.evidence import Candidates
from byheart.search.notes import note_candidates, similar_notes
from byheart.search.query import Query
from byheart.search.ranker import bearing_on, matching, rank
from byheart.search.shelf import Shelf
from byheart.search.turns import turn_candidates

_LAYOUT = f"3 {sys.byteorder}".encode()  # raise the number when the arrays, the cues or BM25's constants change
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
        query.embed()
        with self._lock:
            return rank([(found, matching(found)) for found in self.candidates(query, filter, limit)], limit)

    def bearing(self, query: Query, filter: Filter, limit: int) -> list[Match]:
        """Only the notes that bear on a message."""
        if query.is_small_talk or not len(self._notes):
            return []
        query.embed()
        with self._lock:
            found = note_candidates(self._notes, query, self._notes.visible(filter), limit)
            return rank([(found, bearing_on(query, found))], limit)

    def similar(self, terms: bytes, vectors: bytes | None, filter: Filter, limit: int) -> list[Match]:
        """The notes close to a new one, which it may be meant to replace."""
        with self._lock:
            return similar_notes(self._notes, terms, vectors, self._notes.visible(filter), limit)

    def candidates(self, query: Query, filter: Filter, limit: int) -> list[Candidates]:
        """What a search ranks, for each kind. It takes no lock, and is public for fitting the weights."""
        found = []
        if len(self._notes) and filter.kind != "turn":
            found.append(note_candidates(self._notes, query, self._notes.visible(filter), limit))
        if len(self._turns) and filter.kind != "note":
            now = filter.now if filter.as_of is None else filter.as_of
            found.append(turn_candidates(self._turns, query, self._turns.visible(filter), now, limit))
        return [candidates for candidates in found if len(candidates.rows)]

    def pack(self) -> Packed:
        """What `unpack` loads far faster than the entries can be added. It is valid until the next `add`."""
        with self._lock:
            return {"layout": _LAYOUT} | self._notes.pack() | self._turns.pack()

    @classmethod
    def unpack(cls, parts: Packed) -> "Index | None":
        """The index that was packed, or None if another version packed it."""
        if parts.get("layout") != _LAYOUT:
            return None
        index = cls()
        for shelf in index._shelves:
            shelf.load(parts)
        return index
