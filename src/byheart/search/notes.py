"""The features of notes, and how notes that say much the same affect one another."""

import numpy as np

from byheart.common.entries import Match
from byheart.search.arrays import Array
from byheart.search.evidence import Candidates, Meaning, Words, distinct
from byheart.search.query import Query, telling
from byheart.search.shelf import Shelf
from byheart.search.vectors import decode_vectors, unit

_SEEDS = 32  # by words, and as many by meaning
_LEADERS = 12  # the best notes, with which all the others are compared
_WORDS_ALONE = 25  # without a vector, words take over the range that meaning has
_VERBATIM = 4.85  # a "note meaning" this high is the note's own text, which nothing overtakes
_RELEVANT = 2.5  # the standout that earns a place for variety

# Cosines between two notes
_RELATED = 0.35
_REWORDED = 0.72
_SAME_WORDS = 0.6  # the share of a new note's words that makes another close to it


def note_candidates(shelf: Shelf, query: Query, visible: Array, limit: int) -> Candidates:
    """Meaning leads. Words count when most of the query's are there, or an identifier."""
    words = Words(shelf, query.terms, query.portions)
    meaning = Meaning(shelf, query.vectors(words.rarities()))
    standing, count = visible.view(np.int8), max(_SEEDS, limit)
    rows = distinct(visible, words.best(standing, count), meaning.best(standing, count))
    plain, focused, parts = meaning.measure(rows)
    strengths = words.strengths(rows)
    shares = words.weights / (words.weights.sum() + 1e-9)
    coverage = np.vecdot(strengths > 0, shares)
    embedded = plain != 0
    features = {
        "note": np.ones(len(rows)),
        "note meaning": 5 * plain,
        "note words": np.vecdot(strengths, shares) * np.where(embedded, coverage, _WORDS_ALONE),
        "identifier": 3 * np.vecdot(strengths > 0, words.rarity * [term in query.codes for term in words.terms]),
        "note length": np.log(np.minimum(np.maximum(shelf.table["length"].take(rows), 8), 40) / 8) * embedded,
    }
    return Candidates(shelf, rows, features, parts, meaning.standout((plain + focused) / 2), coverage)


def similar_notes(shelf: Shelf, terms: bytes, vectors: bytes | None, visible: Array, limit: int) -> list[Match]:
    """Close notes by meaning, or by words where either side has no vector."""
    standing = visible.view(np.int8)
    scores: dict[int, dict[str, float]] = {}
    if vectors:
        vector = unit(decode_vectors([vectors])[0].sum(axis=0, dtype=np.float32))
        meaning = Meaning(shelf, np.array([vector, vector]))
        rows = distinct(visible, meaning.best(standing, 4 * limit))
        cosines = zip(rows.tolist(), meaning.measure(rows)[0].tolist(), strict=True)
        scores = {row: {"note meaning": cosine} for row, cosine in cosines if cosine >= _RELATED}
        standing = standing * (shelf.table["parts"] == 0)
    if standing.any():
        words = Words(shelf, telling(np.frombuffer(terms, "<u4").tolist()), {})
        rows = words.best(standing, limit)
        shares = zip(rows.tolist(), (words.strengths(rows) > 0).mean(axis=1).tolist(), strict=True) if len(rows) else ()
        scores |= {row: {"note words": share} for row, share in shares if share >= _SAME_WORDS}
    matches = [Match(int(shelf.table["seq"][row]), sum(reasons.values()), reasons) for row, reasons in scores.items()]
    return sorted(matches, key=lambda match: (match.score, match.seq), reverse=True)[:limit]


def adjustments(found: Candidates, order: Array, scores: Array, earned: Array) -> dict[str, Array]:
    """What to add to the scores of the notes at `order`, best first. `earned` is the part that meaning gave."""
    shelf, rows = found.shelf, found.rows[order]
    if not shelf.space or len(rows) < 2 or not earned.any():
        return {}
    embedded = shelf.table["parts"].take(rows) > 0
    vectors = shelf.space.vectors((shelf.table["first_part"].take(rows) + found.parts[order]) * embedded)
    vectors *= embedded[:, None]
    cosines = np.vecdot(vectors[:, None], vectors[:_LEADERS])  # a row for each note, a column for each leader
    np.fill_diagonal(cosines, 0)
    newer = _lift_newer(found, order, scores, earned, cosines)
    return {"newer": newer, "variety": _lift_others(found.standout[order], scores + newer, cosines)}


def _lift_others(standout: Array, scores: Array, cosines: Array) -> Array:
    """When rewordings of one fact fill the first five places, put two other relevant facts among them."""
    alike = cosines[:, :5] >= _REWORDED
    lifts = np.zeros(len(scores))
    if len(scores) > 5 and (alike[:5].sum(axis=1) >= 2).all():
        others = 5 + ((standout[5:] >= _RELEVANT) & ~alike[5:].any(axis=1)).nonzero()[0][:2]
        lifts[others] = np.maximum(np.sort(scores)[-4] - scores[others] + 0.002 / np.arange(1, len(others) + 1), 0)
    return lifts


def _lift_newer(found: Candidates, order: Array, scores: Array, earned: Array, cosines: Array) -> Array:
    """Put a note just above its closest older one, if it tells of a change or fits as well."""
    rows, coverage = found.rows[order], found.coverage[order]
    rival = cosines.argmax(axis=1)
    likeness = cosines.max(axis=1)
    times = found.shelf.table["at"].take(rows)
    newer = (times > times[rival]) | ((times == times[rival]) & (rows > rows[rival]))
    tells_change = (found.shelf.count("change", rows) > 0) & (likeness >= _RELATED) & (earned >= 0.5 * earned[rival])
    fits_alike = (likeness >= _REWORDED) & (coverage >= coverage[rival]) & (earned >= 0.9 * earned[rival])
    named = found.features["identifier"][order]
    singled_out = (named < named[rival]) | (found.features["note meaning"][order][rival] >= _VERBATIM)
    lifted = newer & (tells_change | fits_alike) & ~singled_out
    lifts: Array = np.maximum(scores[rival] - scores + 0.01, 0) * lifted
    return lifts
