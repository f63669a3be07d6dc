"""The piece of a long text to show for a hit."""

import re
from functools import lru_cache
from itertools import islice

from byheart.common.terms import terms
from byheart.search.cues import CUES
from byheart.search.parts import spans

_MOST_WORDS = 12
_MOST_PLACES = 4  # a word that occurs more often than this points nowhere


def excerpt(text: str, query: str, part: int, width: int) -> str:
    """At most `width` characters around what matched. An ellipsis marks each cut."""
    if len(text) <= width or width < 3:
        return text[:width]
    room = width - 2
    first, last = next(islice(spans(text), part, None), (0, 0))
    words = _words(query[:1000])
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    places = {word: found for word in words if 0 < len(found := _places(lowered, word)) <= _MOST_PLACES}

    def shown(start: int) -> int:
        return sum(any(start <= at <= start + room - len(word) for at in found) for word, found in places.items())

    starts = [
        first - max(room - (last - first), 0) // 3,
        *(at - room // 3 for found in places.values() for at in found),
    ]
    by_meaning, *by_words = (max(0, min(start, len(text) - room)) for start in starts)
    start = max(by_words, key=shown, default=by_meaning)
    # Meaning decides, unless another place shows more of the query's words, and at least half of them.
    if shown(start) <= shown(by_meaning) or 2 * shown(start) < len(words):
        start = by_meaning
    return "…" * (start > 0) + text[start : start + room] + "…" * (start + room < len(text))


@lru_cache(maxsize=8)
def _words(query: str) -> list[str]:
    words = dict.fromkeys(re.findall(r"\w+(?:[-./]\w+)*", query.lower()))
    return [word for word in words if not CUES["common"].issuperset(terms(word))][:_MOST_WORDS]


def _places(text: str, word: str) -> list[int]:
    places: list[int] = []
    while len(places) <= _MOST_PLACES and (at := text.find(word, places[-1] + 1 if places else 0)) >= 0:
        places.append(at)
    return places
