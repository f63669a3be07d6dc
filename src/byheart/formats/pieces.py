"""Cut a text that is too long for one note."""

from collections.abc import Iterator

from byheart.common.drafts import MAX_NOTE
from byheart.markdown.escape import FENCE

_PIECE = 2000
_CAPTION = 200
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def pieces(text: str) -> Iterator[str]:
    """The text if it fits. Else its parts, each under the line that introduced it, with code fenced again."""
    if len(text) <= MAX_NOTE:
        yield text
        return
    first, _, rest = text.partition("\n")
    captioned = len(first) <= _CAPTION and not FENCE.match(first)
    caption = [first] if captioned else []
    opening: list[str] = []  # the fences of the code that the last part ended in, if it did
    closing: list[str] = []
    for part in _parts(rest if captioned else text):
        lines = [*caption, *opening, part]
        for line in part.split("\n"):
            if fence := FENCE.match(line):
                opening, closing = ([], []) if opening else ([line[:_CAPTION]], [fence[0][:_CAPTION]])
        yield "\n".join(lines + closing)


def _parts(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > _PIECE * 3 // 2:  # so that the last part is never a scrap
        cuts = (at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, start + _PIECE // 2, start + _PIECE)) > 0)
        end = next(cuts, start + _PIECE)
        yield text[start:end].strip("\n")
        start = end
    yield text[start:].strip("\n")
