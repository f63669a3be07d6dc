"""A question, read for its terms and its meaning."""

import re
from functools import cached_property

import numpy as np

from byheart.common.terms import terms
from byheart.search.arrays import Array
from byheart.search.cues import CUES
from byheart.search.embedders import Embedder, OnnxEmbedder
from byheart.search.vectors import centred, embed

_LONGEST = 1200
_EMPTY = CUES["common"] | CUES["framing"] | CUES["question"]
_CODE = re.compile(r"\d\d\d|[a-z][A-Z]|[A-Za-z]-?\d|\w[_./]\w\w|^--\w")
_LEAST_WEIGHT = 0.05  # of a word in the focused vector


class Query:
    """Any text. Without an embedder it is matched by its words alone."""

    def __init__(self, text: str, embedder: Embedder | None) -> None:
        if len(text) > _LONGEST:  # a long message usually asks at its start or its end
            text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
        self._words = text.encode(errors="replace").decode().split()
        self._word_terms = [terms(word) for word in self._words]
        self._embedder = embedder
        self._shares: Array | None = None
        self.text = " ".join(self._words)
        self.all_terms = [term for found in self._word_terms for term in found]
        self.terms = telling(self.all_terms)

    def has(self, cue: str) -> bool:
        return not CUES[cue].isdisjoint(self.all_terms)

    @property
    def is_small_talk(self) -> bool:
        return all(term in _EMPTY or term in CUES["filler"] for term in self.all_terms)

    @cached_property
    def portions(self) -> dict[int, float]:
        """The terms of one word share its weight, so that "user-api" does not count as three words."""
        return {term: 1 / (len(set(found) - _EMPTY) or 1) for found in self._word_terms for term in found}

    @cached_property
    def codes(self) -> set[int]:
        """The terms that are whole identifiers, such as PAY-2291 or parseTotals, and not hyphenated words."""
        pairs = zip(self._words, self._word_terms, strict=True)
        return {found[0] for word, found in pairs if found and _CODE.search(word)}

    def embed(self) -> None:
        """Run the model, once. Raises EmbeddingError."""
        if self._shares is not None or not self._embedder or not self.terms:
            return
        if isinstance(self._embedder, OnnxEmbedder):
            self._shares = self._embedder.embed_words(self._words)
        else:
            self._shares = embed(self._embedder, [self.text])
        self.vectors({})  # a model's first use embeds the reference texts, which must not happen under a lock

    def vectors(self, rarity: dict[int, float]) -> Array | None:
        """Two rows: the text's vector, and a focused one in which each word counts by the rarity of its terms."""
        if self._shares is None or not self._embedder:
            return None
        weights = np.ones((2, len(self._shares)), np.float32)
        if len(self._shares) > 1:
            rarest = [max([rarity.get(term, 0) for term in found], default=0) for found in self._word_terms]
            weights[1] = [weight + _LEAST_WEIGHT for weight in (*rarest, 0)]
        return centred(self._embedder, np.einsum("vw,wd->vd", weights, self._shares))


def telling(found: list[int]) -> list[int]:
    """The distinct terms, without common words unless there are no others."""
    distinct = [term for term in dict.fromkeys(found) if term not in CUES["question"]]
    return [term for term in distinct if term not in _EMPTY] or distinct
