"""The features of turns. An answer often lacks the question's words, so much is read from the turns around it."""

import re

import numpy as np

from byheart.common.terms import terms
from byheart.search.arrays import Array
from byheart.search.cues import ASKS_AMOUNT, ASKS_WHEN
from byheart.search.dates import DAY, Period, period
from byheart.search.evidence import Candidates, Meaning, Words, distinct
from byheart.search.query import Query
from byheart.search.ranker import WEIGHTS
from byheart.search.shelf import Shelf

_SEEDS = 48  # by words, and as many by meaning
_FADING = np.array([1, 1, 0.8, 0.6, 0.5], np.float32)[:, None, None]  # a turn's own words, then the four turns' before


def turn_candidates(shelf: Shelf, query: Query, visible: Array, now: int, limit: int) -> Candidates:
    table = shelf.table
    when = period(query.text, now)
    speaker, names = shelf.first_speaker_in(query.all_terms)
    about_self = query.has("self") and not query.has("you")
    # A speaker and a date are matched against who spoke and when, rather than against what was said.
    aside = names.union(terms(when.phrase)) if when else names
    words = Words(shelf, [term for term in query.terms if term not in aside] or query.terms, query.portions)
    meaning = Meaning(shelf, query.vectors(words.rarities()))
    meaning.discount_the_usual()

    standing, count = _standing(shelf, visible, when, speaker, about_self), max(_SEEDS, limit)
    seeds = np.concatenate([words.best(standing, count), meaning.best(standing, count)])
    following = table["after"].take(seeds)
    rows = distinct(visible, seeds, table["before"].take(seeds), following, table["after"].take(following))

    plain, focused, parts = meaning.measure(rows)
    closeness = np.maximum(focused, 0) / (4 * meaning.spread)
    coverage, by_words = _word_features(shelf, words, rows)
    text = query.text.lower()
    features = {
        **by_words,
        **_meaning_features(shelf, rows, closeness),
        "counted twice": by_words["words nearby"] * closeness,
        "cosine": plain,
        "speaker": table["speaker"].take(rows) == speaker,
        "date": _nearness(table["at"].take(rows), when),
        "says when": (shelf.count("time", rows) > 0) & bool(when or re.search(ASKS_WHEN, text)),
        "says how many": (shelf.count("number", rows) > 0) & bool(re.search(ASKS_AMOUNT, text)),
        "assistant": table["assistant"].take(rows) & about_self,
        "first person": np.log1p(shelf.count("self", rows), dtype=np.float32),
        "new words": np.log1p(table["new_terms"].take(rows), dtype=np.float32),
        "opening": 1 / (1 + table["position"].take(rows)),
        "ends asking": table["ends_asking"].take(rows),
        "many parts": np.log(np.maximum(table["parts"].take(rows), 1)),
    }
    so_far = np.einsum("f,fr->r", [WEIGHTS[name] for name in features], list(features.values()))
    features["like the best"] = 3 * meaning.likeness(rows, parts, so_far.argsort()[-3:]).clip(0, 0.3)
    return Candidates(shelf, rows, features, parts, meaning.standout(np.maximum(plain, focused)), coverage)


def _standing(shelf: Shelf, visible: Array, when: Period | None, speaker: int, about_self: bool) -> Array:
    """Favour as seeds the turns that the strongest priors will favour in the ranking."""
    standing = visible.astype(np.int8)
    if about_self:
        standing += visible & ~shelf.table["assistant"]
    if speaker >= 0:
        standing += visible & (shelf.table["speaker"] == speaker)
    if when:
        standing += visible & (shelf.table["at"] >= when.start - DAY) & (shelf.table["at"] < when.end + 7 * DAY)
    return standing


def _word_features(shelf: Shelf, words: Words, rows: Array) -> tuple[Array, dict[str, Array]]:
    """Each turn's coverage, in which a reply shares its question's words, and the features."""
    before, after = shelf.table["before"], shelf.table["after"]
    window = [after.take(after.take(rows)), after.take(rows), rows]
    for _ in _FADING[1:]:
        window.append(before.take(window[-1]))
    strengths = words.strengths(np.array(window))
    own, asked = strengths[2], strengths[3] * (shelf.count("question", window[3]) > 0)[:, None]
    weights = words.weights * words.known
    shares = weights / (weights.sum() + 1e-9)
    return np.vecdot(own + asked > 0, shares), {
        "words": np.vecdot(own, shares),
        "words before": np.vecdot((strengths[2:] * _FADING).max(axis=0), weights),
        "words nearby": np.vecdot(strengths[:5].any(axis=0), shares),
    }


def _meaning_features(shelf: Shelf, rows: Array, closeness: Array) -> dict[str, Array]:
    sessions, previous = shelf.table["session"].take(rows), shelf.table["before"].take(rows)
    by_session = np.zeros(len(shelf.names["session"]), np.float32)
    np.maximum.at(by_session, sessions, closeness)
    by_row = np.zeros(len(shelf.table), np.float32)
    by_row[rows] = closeness
    return {
        "meaning": np.log1p(2 * closeness),
        "answers a match": by_row.take(previous) * (shelf.count("question", previous) > 0),
        "precedes a match": by_row.take(shelf.table["after"].take(rows)),
        "session": by_session.take(sessions),
    }


def _nearness(times: Array, when: Period | None) -> Array:
    """1 within the period. It fades more slowly afterwards, since people tell of things some days later."""
    if when is None:
        return np.zeros(len(times))
    days = np.maximum((when.start - times) / 1.5, (times - when.end) / 5).clip(0) / DAY
    nearness: Array = np.exp(-days)
    return nearness
