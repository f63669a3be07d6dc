"""A question, read for its terms, cues and meaning."""

import numpy as np

from byheart.search.arrays import Array
from byheart.search.cues import CUES
from byheart.search.embedders import Embedder
from byheart.search.terms import terms
from byheart.search.vectors import centred, embed

_LONGEST = 2000
_MOST_TERMS = 64


class Query:
    """Any text. Without an embedder it is matched by its words alone."""

    def __init__(self, text: str, embedder: Embedder | None) -> None:
        if len(text) > _LONGEST:  # a long message usually asks at its start or its end
            text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
        self.text = text.encode(errors="replace").decode().strip()
        self.all_terms = terms(self.text)
        self.terms = telling_terms(self.all_terms)
        self._embedder = embedder
        self._vector: Array | None = None

    def embed(self) -> Array | None:
        if self._vector is None and self._embedder and any(map(str.isalnum, self.text)):
            self._vector = centred(self._embedder, embed(self._embedder, [self.text]))[0]
        return self._vector


def telling_terms(found: list[int]) -> Array:
    """The distinct terms, without common words unless there are no others."""
    distinct = [term for term in dict.fromkeys(found) if term not in CUES["question"]]
    telling = [term for term in distinct if term not in CUES["common"]] or distinct
    return np.array(telling[:_MOST_TERMS], np.uint32)
