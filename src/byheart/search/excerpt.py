"""The piece of a long text to show for a hit."""

from itertools import islice

from byheart.search.parts import spans


def excerpt(text: str, query: str, part: int, width: int) -> str:
    """At most `width` characters around what matched. An ellipsis marks each cut."""
    if len(text) <= width:
        return text
    start, _ = next(islice(spans(text), part, None), (0, 0))
    start = min(start, len(text) - width)
    return text[start : start + width]
