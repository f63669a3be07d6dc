"""Cutting a long text into the parts that each get a vector. Stored vectors follow this rule, so it is frozen."""

import re
from collections.abc import Iterator

LONGEST = 320
SHORTEST = 80

# From best to worst: the end of a sentence or line, then any space.
_LAST_BREAKS = (re.compile(r".*(?:[^\d][.!?][\"')”]?\s|[。！？\n])", re.DOTALL), re.compile(r".*\s", re.DOTALL))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each part. There is at least one, and together they cover the text."""
    start = 0
    while len(text) - start > LONGEST:
        end = _cut(text, start + SHORTEST, start + LONGEST)
        yield start, end
        start = end
    yield start, len(text)


def _cut(text: str, earliest: int, latest: int) -> int:
    paragraph = text.find("\n\n", earliest, latest)
    if paragraph >= 0:
        return paragraph + 2
    for pattern in _LAST_BREAKS:
        if found := pattern.match(text, earliest, latest):
            return found.end()
    return latest
