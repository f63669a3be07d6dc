"""From candidates to ranked matches: a weighted sum of named features, and the floors under it."""

import math
from collections.abc import Mapping

import numpy as np

from byheart.common.entries import Match
from byheart.search.arrays import Array
from byheart.search.evidence import Candidates
from byheart.search.notes import adjustments
from byheart.search.query import Query

# Printed by benchmarks/fit.py. docs/recall.md describes each feature.
WEIGHTS = {
    "note": 3.5,
    "note meaning": 3.5,
    "note words": 0.6,
    "identifier": 1.0,
    "note length": -0.5,
    "meaning": 0.7,
    "cosine": 1.6,
    "answers a match": 0.6,
    "precedes a match": 0.5,
    "session": 1.4,
    "like the best": 1.6,
    "words": 0.6,
    "words before": 2.5,
    "words nearby": 1.1,
    "counted twice": -0.3,
    "speaker": 2.0,
    "date": 3.0,
    "says when": 1.2,
    "says how many": 0.5,
    "assistant": -2.0,
    "first person": 0.3,
    "new words": 0.3,
    "opening": 1.0,
    "ends asking": -0.4,
    "many parts": -0.8,
}

# How far a cosine must stand out, in standard deviations
_MATCHES = 2.0
_MATCHES_IN_SETTING = 0.5
_BEARS = 2.3
_OPENS = 3.1  # some note must reach this before any is loaded, unless the message is about someone


def matching(found: Candidates) -> Array:
    """Which candidates match by words or by meaning. A turn needs less meaning if its setting fits."""
    floor: Array | float = _MATCHES
    if found.shelf.kind == "turn":
        fits = (found.features["words nearby"] > 0) | found.features["speaker"] | (found.features["date"] > 0.5)
        floor = np.where(fits, _MATCHES_IN_SETTING, _MATCHES)
    return (found.coverage > 0) | (found.standout >= floor)


def bearing_on(query: Query, found: Candidates) -> Array:
    """A stricter floor, for notes that nobody asked for. It rises on a large shelf, where chance reaches higher."""
    standout = found.standout - 0.25 * math.log(max(len(found.shelf) / 100, 1))
    best = standout.max(initial=0)
    floor = max(_BEARS, best / 2) if best >= _OPENS or query.has("people") else math.inf
    enough_words = np.where(found.standout == 0, 0.2, 0.5)  # without a vector, words are all there is
    bears: Array = (standout >= floor) | (found.coverage >= enough_words) | (found.features["identifier"] > 0)
    return bears


def rank(groups: list[tuple[Candidates, Array]], limit: int, weights: Mapping[str, float] = WEIGHTS) -> list[Match]:
    """The best of all the groups. Each comes with a mask of the candidates that may be returned."""
    matches = [match for found, kept in groups for match in _best(found, kept, limit, weights)]
    return sorted(matches, key=lambda match: match.score, reverse=True)[:limit]


def _best(found: Candidates, kept: Array, limit: int, weights: Mapping[str, float]) -> list[Match]:
    names = list(found.features)
    shares = np.array(list(found.features.values()), float) * np.array([weights[name] for name in names])[:, None]
    scores = shares.sum(axis=0)
    times = found.shelf.table["at"].take(found.rows)
    order = np.lexsort((times, scores))[::-1]  # of equal scores, the newer first
    order = order[kept[order]]
    shares = shares[:, order]
    if found.shelf.kind == "note" and (
        extra := adjustments(found, order, scores[order], shares[names.index("note meaning")].clip(0))
    ):
        names += extra
        shares = np.vstack([shares, *extra.values()])
    totals = shares.sum(axis=0)
    best = (-totals).argsort(kind="stable")[:limit]
    columns = (
        found.shelf.table["seq"][found.rows[order[best]]],
        totals[best],
        shares.T[best],
        found.parts[order[best]],
    )
    return [
        Match(seq, score, {name: share for name, share in zip(names, own, strict=True) if share}, part)
        for seq, score, own, part in zip(*(column.tolist() for column in columns), strict=True)
    ]
