"""All entries of one kind, as arrays. Notes and turns are kept apart, so that neither skews the other's statistics."""

import json
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import DTypeLike

from byheart.common.entries import Entry, Filter, Source
from byheart.common.terms import encode_terms, terms
from byheart.records import Kind
from byheart.search.arrays import Array, Packed, Table
from byheart.search.cues import CUES
from byheart.search.postings import Postings
from byheart.search.space import Space
from byheart.search.vectors import decode_vectors, size_changed

NOBODY = 0  # the first row is no entry: it is never visible, matches nothing, and stands for a missing neighbour
_COUNTED = ("self", "question", "time", "number", "change")  # the cues that are counted in each entry

_FOREVER = 2**63 - 1
_NAMED = ("project", "topic", "tags", "session", "speaker")  # columns that hold the number of a name
_COLUMNS: dict[str, DTypeLike] = {
    **dict.fromkeys(("seq", "at", "until"), np.int64),
    **dict.fromkeys((*_NAMED, "position", "before", "after", "length", "first_part", "parts"), np.int32),
    **dict.fromkeys(("terms_crc", "vectors_crc"), np.uint32),
    **dict.fromkeys(("active", "loadable", "assistant", "ends_asking"), np.bool_),
    "new_terms": np.uint8,
    "cues": (np.uint8, (len(_COUNTED),)),
}
_CUE_TERMS = np.array(sorted({term for cue in _COUNTED for term in CUES[cue]}), np.uint32)
_CUE_COUNTS = np.array([[term in CUES[cue] for cue in _COUNTED] for term in _CUE_TERMS.tolist()], np.int32)
_QUESTION_MARK = encode_terms(Source("turn", "?"))


class Shelf:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.table = Table(_COLUMNS)
        self.table.append(1, seq=-1)
        self.postings = Postings()
        self.space: Space | None = None
        self.names: dict[str, dict[str, int]] = {column: {"": 0} for column in _NAMED}
        self._last_turns: dict[int, int] = {}
        self._speaker_terms: list[frozenset[int]] = []

    def __len__(self) -> int:
        return len(self.table) - 1

    @property
    def nbytes(self) -> int:
        names = 150 * sum(map(len, self.names.values()))
        return self.table.nbytes + self.postings.nbytes + (self.space.nbytes if self.space else 0) + names

    def add(self, entries: Sequence[Entry]) -> None:
        """Add or update entries, which are distinct and sorted by seq."""
        last = int(self.table["seq"][-1])
        new = [entry for entry in entries if entry.seq > last]
        self.table.append(len(new), seq=[entry.seq for entry in new])
        rows = self.table["seq"].searchsorted([entry.seq for entry in entries])
        self._set_facts(rows, entries)
        if self.kind == "turn":
            self._link(range(len(self.table) - len(new), len(self.table)))
        self._set_terms(*self._changed("terms_crc", rows, [entry.terms for entry in entries]))
        self._set_vectors(*self._changed("vectors_crc", rows, [entry.vectors or b"" for entry in entries]))

    def visible(self, filter: Filter) -> Array:
        """For each row, whether the filter lets it through."""
        table = self.table
        if filter.as_of is None:
            shown: Array = table["active"] & (table["until"] > filter.now)
        else:
            shown = (table["at"] <= filter.as_of) & (table["until"] > filter.as_of)
        projects = {"user": {""}, "project": {filter.project} - {""}}.get(filter.scope or "", {"", filter.project})
        if not projects.issuperset(self.names["project"]):
            shown &= self._among("project", projects)
        if filter.topics is not None:
            shown &= self._among("topic", filter.topics) & (self.kind == "note")
        if filter.tags:
            wanted = set(filter.tags)
            shown &= self._among("tags", (tags for tags in self.names["tags"] if wanted <= set(tags.split("\0"))))
        if filter.since is not None:
            shown &= table["at"] >= filter.since
        if filter.until is not None:
            shown &= table["at"] <= filter.until
        if filter.loadable:
            shown &= table["loadable"]
        if filter.seqs is not None:
            shown &= np.isin(table["seq"], filter.seqs)
        shown[NOBODY] = False
        return shown

    def count(self, cue: str, rows: Array) -> Array:
        """How many words of that cue each row holds."""
        counts: Array = self.table["cues"][rows, _COUNTED.index(cue)]
        return counts

    def first_speaker_in(self, found: list[int]) -> tuple[int, set[int]]:
        """The number of the first speaker that the terms name, or -1, and the terms of all the names."""
        names = islice(self.names["speaker"], len(self._speaker_terms), None)
        self._speaker_terms += [frozenset(terms(name)) - CUES["common"] for name in names]
        present = set(found)
        named = {number: name for number, name in enumerate(self._speaker_terms) if name and name <= present}
        first = min(named, key=lambda number: min(map(found.index, named[number])), default=-1)
        return first, set[int]().union(*named.values())

    def pack(self) -> Packed:
        header = {
            "width": self.space.width if self.space else 0,
            "names": {column: list(names) for column, names in self.names.items()},
            "last_turns": list(self._last_turns.items()),
        }
        return (
            {self.kind: json.dumps(header).encode()}
            | self.table.pack(f"{self.kind}.entries.")
            | self.postings.pack(f"{self.kind}.postings.")
            | (self.space.pack(f"{self.kind}.parts.") if self.space else {})
        )

    def load(self, packed: Packed) -> None:
        header = json.loads(bytes(packed[self.kind]))
        self.names = {column: {name: i for i, name in enumerate(names)} for column, names in header["names"].items()}
        self._last_turns = dict(header["last_turns"])
        self.table = Table(_COLUMNS)
        self.table.load(f"{self.kind}.entries.", packed)
        self.postings.load(f"{self.kind}.postings.", packed)
        if header["width"]:
            self.space = Space(header["width"])
            self.space.load(f"{self.kind}.parts.", packed)

    def _among(self, column: str, names: Iterable[str]) -> Array:
        numbers = self.names[column]
        chosen = np.zeros(len(numbers), bool)
        chosen[[numbers[name] for name in names if name in numbers]] = True
        return chosen.take(self.table[column])

    def _set_facts(self, rows: Array, entries: Sequence[Entry]) -> None:
        facts = [_facts(entry) for entry in entries]
        for column in facts[0]:
            values = [fact[column] for fact in facts]
            if numbers := self.names.get(column):
                values = [numbers.setdefault(str(name), len(numbers)) for name in values]
            self.table[column][rows] = values

    def _link(self, rows: range) -> None:
        before, after = self.table["before"], self.table["after"]
        for row, session in zip(rows, self.table["session"][rows.start :].tolist(), strict=True):
            if previous := self._last_turns.get(session):
                before[row], after[previous] = previous, row
            self._last_turns[session] = row

    def _changed(self, column: str, rows: Array, blobs: list[bytes]) -> tuple[Array, list[bytes]]:
        checks = np.array([zlib.crc32(blob) for blob in blobs], np.uint32)
        changed = (self.table[column][rows] != checks).nonzero()[0]
        self.table[column][rows] = checks
        return rows[changed], [blobs[i] for i in changed.tolist()]

    def _set_terms(self, rows: Array, blobs: list[bytes]) -> None:
        if not blobs:
            return
        if len(stale := rows[self.table["length"][rows] > 0]):
            self.postings.remove(stale)
        found = np.frombuffer(b"".join(blobs), "<u4")
        lengths = np.array([len(blob) // 4 for blob in blobs])
        self.table["new_terms"][rows] = np.minimum(self.postings.add(rows, lengths, found), 255)
        self.table["length"][rows] = lengths
        self.table["ends_asking"][rows] = [blob.endswith(_QUESTION_MARK) for blob in blobs]
        self.table["cues"][rows] = _count_cues(found, lengths)

    def _set_vectors(self, rows: Array, blobs: list[bytes]) -> None:
        if not blobs:
            return
        if self.space and self.table["parts"][rows].any():
            self.space.rows[np.isin(self.space.rows, rows)] = NOBODY
        self.table["parts"][rows] = 0
        rows = rows[[bool(blob) for blob in blobs]]
        if not len(rows):
            return
        vectors, counts = decode_vectors([blob for blob in blobs if blob])
        self.space = self.space or Space(vectors.shape[1])
        if self.space.width != vectors.shape[1]:
            raise size_changed()
        self.table["first_part"][rows] = len(self.space) + np.cumsum(counts) - counts
        self.table["parts"][rows] = counts
        self.space.add(rows.repeat(counts), vectors)


def _count_cues(found: Array, lengths: Array) -> Array:
    places = _CUE_TERMS.searchsorted(found)
    cues = (_CUE_TERMS.take(places, mode="clip") == found).nonzero()[0]
    counts = np.zeros((len(lengths), len(_COUNTED)), np.int32)
    np.add.at(counts, lengths.cumsum().searchsorted(cues, "right"), _CUE_COUNTS[places[cues]])
    return np.minimum(counts, 255)


def _facts(entry: Entry) -> dict[str, int | str]:
    return {
        "at": entry.at,
        "until": _FOREVER if entry.until is None else entry.until,
        "active": entry.active,
        "loadable": entry.origin != "external" and not entry.keyed,
        "project": entry.project,
        "topic": entry.topic.casefold(),
        "tags": "\0".join(entry.tags),
        "session": entry.session,
        "position": entry.position,
        "speaker": entry.name,
        "assistant": entry.role == "assistant",
    }
