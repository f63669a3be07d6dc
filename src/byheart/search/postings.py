"""The inverted index: for each term, the rows that hold it and how strongly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from byheart.search.arrays import Array, Packed, raw

FULL = 255  # the strength of a term that is repeated without end

# BM25's k1 and b. The usual length is fixed, so that a row's strengths never change as others arrive.
_SATURATION = 0.8
_LENGTH_SHARE = 0.3
_USUAL_LENGTH = 40
_TYPES = (np.uint32, np.int64, np.int32, np.uint8)


class _Segment(NamedTuple):
    terms: Array  # sorted and distinct
    starts: Array  # terms[i] owns starts[i]:starts[i + 1] of the two below
    rows: Array
    strengths: Array

    @classmethod
    def of(cls, terms: Array, rows: Array, strengths: Array) -> "_Segment":
        """From postings that are sorted by term."""
        starts = _run_starts(terms)
        return cls(terms[starts[:-1]], starts, rows, strengths)

    def flat(self) -> tuple[Array, Array, Array]:
        return self.terms.repeat(self.starts[1:] - self.starts[:-1]), self.rows, self.strengths


class Postings:
    """A few sorted segments of falling size. New rows make a small one, and segments of like size merge."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for segment in self._segments for array in segment)

    def add(self, rows: Array, lengths: Array, terms: Array) -> Array:
        """Index each row's terms, given end to end. Returns how many terms each row is the first to hold."""
        if not len(terms):
            return np.zeros(len(rows), np.intp)
        keys = terms.astype(np.uint64) << 32 | np.arange(len(rows), dtype=np.uint64).repeat(lengths)
        keys.sort()
        starts = _run_starts(keys)
        keys, counts = keys[starts[:-1]], starts[1:] - starts[:-1]
        owners = keys.astype(np.uint32)
        damping = _SATURATION * (1 - _LENGTH_SHARE + _LENGTH_SHARE * lengths / _USUAL_LENGTH)
        strengths = np.ceil(FULL * counts / (counts + damping[owners])).astype(np.uint8)
        new = _Segment.of((keys >> 32).astype(np.uint32), rows.astype(np.int32)[owners], strengths)
        unseen = np.ones(len(new.terms), bool)
        for segment in self._segments:
            unseen &= segment.terms.take(segment.terms.searchsorted(new.terms), mode="clip") != new.terms
        self._segments.append(new)
        while len(self._segments) > 1 and len(self._segments[-2].rows) < 8 * len(self._segments[-1].rows):
            self._segments[-2:] = [_merge(self._segments[-2:])]
        return np.bincount(owners[new.starts[:-1][unseen]], minlength=len(rows))

    def remove(self, rows: Array) -> None:
        kept = []
        for segment in self._segments:
            stays = ~np.isin(segment.rows, rows)
            if stays.any():
                kept.append(segment if stays.all() else _Segment.of(*(array[stays] for array in segment.flat())))
        self._segments = kept

    def find(self, terms: Array) -> tuple[Array, Array, Array]:
        """The rows and strengths of each term, end to end, and how many rows each term has."""
        bounds = [
            (s, s.starts[s.terms.searchsorted(terms)].tolist(), s.starts[s.terms.searchsorted(terms, "right")].tolist())
            for s in self._segments
        ]
        rows, strengths, counts = [np.empty(0, np.intp)], [np.empty(0, np.uint8)], [0] * len(terms)
        for term in range(len(terms)):
            for segment, starts, ends in bounds:
                if ends[term] > starts[term]:
                    rows.append(segment.rows[starts[term] : ends[term]])
                    strengths.append(segment.strengths[starts[term] : ends[term]])
                    counts[term] += ends[term] - starts[term]
        return np.concatenate(rows), np.concatenate(strengths), np.array(counts, np.intp)

    def pack(self, prefix: str) -> Packed:
        if len(self._segments) > 1:
            self._segments = [_merge(self._segments)]
        return {
            prefix + name: raw(self._segments[0][i]) if self._segments else b""
            for i, name in enumerate(_Segment._fields)
        }

    def load(self, prefix: str, packed: Packed) -> None:
        arrays: Iterator[Array] = (
            np.frombuffer(packed[prefix + name], dtype) for name, dtype in zip(_Segment._fields, _TYPES, strict=True)
        )
        segment = _Segment(*arrays)
        self._segments = [segment] if len(segment.rows) else []


def _merge(segments: list[_Segment]) -> _Segment:
    terms, rows, strengths = (np.concatenate(arrays) for arrays in zip(*(s.flat() for s in segments), strict=True))
    order = terms.argsort(kind="stable")  # linear on runs that are already sorted
    return _Segment.of(terms[order], rows[order], strengths[order])


def _run_starts(values: Array) -> Array:
    """Where each run of equal values starts, and where the last one ends."""
    edges = np.ones(len(values) + 1, bool)
    edges[1:-1] = values[1:] != values[:-1]
    return edges.nonzero()[0].astype(np.int64, copy=False)
