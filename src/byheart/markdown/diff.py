"""Work out what a person did to a file, from the digests of its lines before and after."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import zip_longest

_MOST_COMPARISONS = 2500
_ALIKE = 0.3

Pair = tuple[int | None, int | None]


def changes(before: Mapping[int, int], after: Mapping[int, int], text_of: Callable[[int], str]) -> Iterator[Pair]:
    """Yield (old, new) for a changed line, (old, None) for a removed one and (None, new) for an added one.

    `before` and `after` map each line to its heading, in order. Lines pair up when they stand in the same gap.
    """
    removed, added = _gaps(before, after), _gaps(after, before)
    for gap in added | removed:
        old, new = removed.get(gap, []), added.get(gap, [])
        if len(old) == len(new) or not 0 < len(old) * len(new) <= _MOST_COMPARISONS:
            yield from zip_longest(old, new)
        else:
            yield from _by_likeness(old, new, text_of)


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


def _by_likeness(old: list[int], new: list[int], text_of: Callable[[int], str]) -> Iterable[Pair]:
    """Where lines were both changed and added or removed, place alone cannot say which is which."""
    grams = {line: _trigrams(text_of(line)) for line in old + new}
    likeness = {(a, b): len(grams[a] & grams[b]) / (len(grams[a] | grams[b]) or 1) for a in old for b in new}
    partners: dict[int, int] = {}
    for a, b in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[a, b] >= _ALIKE and b not in partners and a not in partners.values():
            partners[b] = a
    return [(partners.get(b), b) for b in new] + [(a, None) for a in old if a not in partners.values()]


def _trigrams(text: str) -> set[str]:
    return {text[i : i + 3].casefold() for i in range(len(text) - 2)}
