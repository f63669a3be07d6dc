"""Work out what a person did to a file, from the digests of its lines before and after."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping
from functools import cache
from itertools import product

_MOST_COMPARISONS = 2500
_ALIKE = 0.3
_CLEARLY_ALIKE = 0.5

Pair = tuple[int | None, int | None]


def changes(before: Mapping[int, int], after: Mapping[int, int], text_of: Callable[[int], str]) -> Iterator[Pair]:
    """Yield (old, new) for a changed line, (old, None) for a removed one and (None, new) for an added one.

    `before` and `after` map each line to its heading, in order. Lines pair up when they stand in the same gap, unless
    they are unlike and one of them clearly is another line that has moved.
    """
    removed, added = _gaps(before, after), _gaps(after, before)
    old, new = ([line for lines in gaps.values() for line in lines] for gaps in (removed, added))
    grams = cache(lambda line: _trigrams(text_of(line)))
    likeness = cache(lambda a, b: len(grams(a) & grams(b)) / (len(grams(a) | grams(b)) or 1))
    partners: dict[int, int] = {}  # for each new line, the old one
    for gap in added.keys() & removed.keys():
        if len(removed[gap]) == len(added[gap]) or len(removed[gap]) * len(added[gap]) > _MOST_COMPARISONS:
            partners |= zip(added[gap], removed[gap], strict=False)
        else:  # lines were both changed and added or removed, so place alone cannot say which is which
            partners |= _most_alike(removed[gap], added[gap], likeness, _ALIKE)
    if len(old) * len(new) <= _MOST_COMPARISONS:
        sure = {line for b, a in partners.items() if likeness(a, b) >= _ALIKE for line in (a, b)}
        loose_old, loose_new = ([line for line in lines if line not in sure] for lines in (old, new))
        moved = _most_alike(loose_old, loose_new, likeness, _CLEARLY_ALIKE)
        partners = {b: a for b, a in partners.items() if a not in moved.values()} | moved
    paired = set(partners.values())
    yield from ((partners.get(line), line) for line in new)
    yield from ((line, None) for line in old if line not in paired)


def _gaps(lines: Mapping[int, int], others: Container[int]) -> dict[tuple[int, int | None], list[int]]:
    """The lines that `others` lacks, grouped by their heading and the last shared line above them."""
    gaps = defaultdict(list)
    anchors: dict[int, int] = {}
    for line, heading in lines.items():
        if line in others:
            anchors[heading] = line
        else:
            gaps[heading, anchors.get(heading)].append(line)
    return gaps


def _most_alike(old: list[int], new: list[int], likeness: Callable[[int, int], float], least: float) -> dict[int, int]:
    partners: dict[int, int] = {}
    for a, b in sorted(product(old, new), key=lambda pair: likeness(*pair), reverse=True):
        if likeness(a, b) >= least and b not in partners and a not in partners.values():
            partners[b] = a
    return partners


def _trigrams(text: str) -> set[str]:
    return {text[i : i + 3].casefold() for i in range(len(text) - 2)}
