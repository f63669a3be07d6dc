"""What a shelf holds for one query: how its rows match by words, and how by meaning."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from byheart.search.arrays import Array, ranges, top
from byheart.search.postings import FULL
from byheart.search.shelf import NOBODY, Shelf
from byheart.search.vectors import size_changed, unit

_USUAL_SPREAD = 0.07  # of the cosines of unrelated texts
_WIDEST_SPREAD = 0.1
_SMALL = 30  # a shelf's own statistics count for half when it has this many parts
_SAMPLE = 96


class Candidates(NamedTuple):
    """Rows worth ranking, with what the ranker knows of each."""

    shelf: Shelf
    rows: Array
    features: dict[str, Array]
    parts: Array  # the part of each that is closest in meaning
    standout: Array  # how many standard deviations its cosine is above that of an unrelated text
    coverage: Array  # the share of the query's words that it holds, by rarity


class Words:
    """BM25, term by term."""

    def __init__(self, shelf: Shelf, terms: list[int], portions: Mapping[int, float]) -> None:
        self._size = len(shelf.table)
        self._rows, self._strengths, counts = shelf.postings.find(np.array(terms, np.uint32))
        self._counts = counts
        self.terms = terms
        self.known = counts > 0
        # From 0 for a term in every row to 1 for a term in none.
        self.rarity = (np.log(self._size / (counts + 0.5)) / np.log(2 * self._size)).astype(np.float32)
        self.weights = self.rarity * np.array([portions.get(term, 1) for term in terms], np.float32)

    def rarities(self) -> dict[int, float]:
        return dict(zip(self.terms, self.rarity.tolist(), strict=True))

    def best(self, standing: Array, count: int) -> Array:
        """The rows that score highest. A row's standing is 0 to hide it, 1, or more to favour it."""
        scores = np.zeros(self._size, np.float32)
        np.add.at(scores, self._rows, self.weights.repeat(self._counts) * self._strengths)
        scores *= standing
        return top(scores, count)

    def strengths(self, rows: Array) -> Array:
        """From 0 to 1, in the shape of `rows` with one more axis for the terms."""
        slots = np.zeros(self._size, np.int32)
        slots[rows.ravel()] = np.arange(1, rows.size + 1)
        found = slots.take(self._rows)
        wanted = found.nonzero()[0]
        table = np.zeros((rows.size + 1, len(self.terms)), np.float32)
        table[found[wanted], self._counts.cumsum().searchsorted(wanted, "right")] = self._strengths[wanted] / FULL
        return table.take(slots.take(rows), axis=0)


class Meaning:
    """Cosines with the query. Without vectors, on either side, they are all 0."""

    def __init__(self, shelf: Shelf, vectors: Array | None) -> None:
        self._shelf = shelf
        self._space = shelf.space if vectors is not None else None
        self._vectors: Array = np.empty(0) if vectors is None else vectors
        if self._space and self._space.width != self._vectors.shape[1]:
            raise size_changed()

    def discount_the_usual(self) -> None:
        """Take from the focused vector what the whole shelf is about, since that tells no row from another."""
        if space := self._space:
            usual, focused = unit(space.mean), self._vectors[1]
            trust = len(space) / (len(space) + _SMALL)
            self._vectors[1] = unit(focused - trust * (focused @ usual) * usual)

    def best(self, standing: Array, count: int) -> Array:
        """The rows of the closest parts, by the focused vector. A row may come more than once."""
        if not (space := self._space):
            return np.empty(0, np.intp)
        parts = space.shortlist(self._vectors[1], standing, 2 * count + 96 + len(space) // 128)
        rows = space.rows.take(parts)
        cosines = space.cosines(parts, self._vectors[1:])[0] + _USUAL_SPREAD * standing.take(rows)
        return rows[top(cosines + 1, count)]

    def measure(self, rows: Array) -> tuple[Array, Array, Array]:
        """For each row's best part: the plain cosine, the focused cosine, and the part's number."""
        cosines, best = np.zeros((2, len(rows)), np.float32), np.zeros(len(rows), np.intp)
        counts = self._shelf.table["parts"].take(rows)
        if self._space and len(having := counts.nonzero()[0]):
            counts = counts[having]
            parts, offsets = ranges(self._shelf.table["first_part"].take(rows[having]), counts)
            each = self._space.cosines(parts, self._vectors)
            cosines[:, having] = highest = np.maximum.reduceat(each, offsets, axis=1)
            peaks = (each[1] == highest[1].repeat(counts)).nonzero()[0]
            best[having] = peaks[peaks.searchsorted(offsets)] - offsets
        return cosines[0], cosines[1], best

    def likeness(self, rows: Array, parts: Array, leaders: Array) -> Array:
        """How alike these parts of these rows are to the leaders among them, beyond what the whole shelf shares."""
        if not (space := self._space):
            return np.zeros(len(rows))
        embedded = self._shelf.table["parts"].take(rows) > 0
        places = (self._shelf.table["first_part"].take(rows) + parts) * embedded
        usual, leaders = space.mean, leaders[embedded[leaders]]
        theme = (space.vectors(places[leaders]) - usual).sum(axis=0) / max(len(leaders), 1)
        likeness: Array = (space.cosines(places, theme[None])[0] - usual @ theme) * embedded
        return likeness

    def standout(self, cosines: Array) -> Array:
        """Cosines in units of chance. The cap is for a shelf whose spread is wide because much of it does match."""
        return cosines / min(self.spread, _WIDEST_SPREAD)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the focused cosines over the shelf, from an even sample."""
        if not (space := self._space):
            return _USUAL_SPREAD
        sample = space.cosines(np.arange(0, len(space), -(-len(space) // _SAMPLE)), self._vectors[1:])[0]
        sample -= sample.sum() / len(sample)
        return math.sqrt((sample @ sample + _SMALL * _USUAL_SPREAD**2) / (len(sample) + _SMALL))


def distinct(visible: Array, *groups: Array) -> Array:
    """The visible rows of all the groups, once each and in order."""
    rows = np.sort(np.concatenate([[NOBODY], *groups]))
    rows = rows[1:][rows[1:] != rows[:-1]]
    shown: Array = rows[visible.take(rows)]
    return shown
