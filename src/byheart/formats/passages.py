"""Regroup the blocks under one heading, so that each passage makes sense alone."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from byheart.markdown.escape import FENCE
from byheart.markdown.parse import Block

_SHORT_LIST = 600  # up to this long, a list is one note with its lead-in; beyond it, each item is one
_LABEL = 200
_WRAP_WIDTHS = range(50, 121)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_\n]{1,80}(?<![.!?])\1")
_DEPENDENT = re.compile(r"[*_]*(?:why|how to apply|reason|rationale|(?:for )?examples?)[*_]*:[*_]*\s+\S", re.IGNORECASE)
_POINTS_AHEAD = re.compile(r"\b(?:the following|as follows|below|of these|do these)\b[^.!?]*[.!]?\Z", re.IGNORECASE)
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


class Passage(NamedTuple):
    start: int
    text: str


def passages(blocks: list[Block]) -> Iterator[Passage]:
    blocks, at = _rejoined(blocks), 0
    while at < len(blocks):
        first = at
        while at + 1 < len(blocks) and _introduces(blocks[at], blocks[at + 1]):
            at += 1
        lead = "\n".join(block.text for block in blocks[first:at])
        end = at + 1
        while lead and end < len(blocks) and _same_list(blocks[end - 1], blocks[end]):
            end += 1
        if blocks[at].kind == "note":
            yield from _introduced(Passage(blocks[first].start, lead), blocks[at:end])
        at = end


def _rejoined(blocks: list[Block]) -> list[Block]:
    """Blocks that go on with the one before them become part of it."""
    runs: list[list[Block]] = []
    for block in blocks:
        if runs and (_continues(runs[-1][-1], block) or _is_bare_row(runs[-1], block)):
            runs[-1].append(block)
        else:
            runs.append([block])
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _joined(run: list[Block]) -> Block:
    gaps = ("\n\n" if before.end < block.start else "\n" for before, block in pairwise(run))
    text = run[0].text + "".join(gap + block.text for gap, block in zip(gaps, run[1:], strict=True))
    return run[0]._replace(end=run[-1].end, text=text)


def _continues(before: Block, block: Block) -> bool:
    if block.marker or before.kind != "note" or block.kind != "note" or _is_table(before) or _is_table(block):
        return False
    last, touching = before.text.rpartition("\n")[2], before.end == block.start
    if _DEPENDENT.match(block.text):
        return True
    if FENCE.match(block.text):
        return not FENCE.match(last)
    if FENCE.match(last):
        return not _leads(block) and (block.text[0].islower() or (touching and not before.marker))
    if not touching or before.marker or len(last) not in _WRAP_WIDTHS:
        return False
    return _is_wrapped(before) or _is_wrapped(block)  # here a sentence only happened to end with its line


def _is_bare_row(run: list[Block], block: Block) -> bool:
    """A table may leave out its outer bars, and then comes as separate lines."""
    rule = run[1] if len(run) > 1 else block
    touching = run[-1].end == block.start and not block.marker
    return touching and "|" in block.text and "|" in run[0].text and bool(_TABLE_RULE.fullmatch(rule.text))


def _is_wrapped(block: Block) -> bool:
    first, _, rest = block.text.partition("\n")
    return len(first) in _WRAP_WIDTHS and rest[:1] not in ("", " ", ">") and not FENCE.match(rest)


def _leads(block: Block) -> bool:
    ends_in_colon = block.text.rstrip("*_").endswith((":", "："))
    return block.kind == "note" and (ends_in_colon or bool(_BOLD_LINE.fullmatch(block.text)))


def _introduces(block: Block, following: Block) -> bool:
    if following.kind != "note" or block.kind != "note":
        return False
    if not _leads(block):
        return bool(following.marker and not block.marker and _POINTS_AHEAD.search(block.text[-_LABEL:]))
    if block.marker:  # the next bullet is its sibling
        return _is_table(following)
    return bool(following.marker) or block.text.rstrip("*_")[-1:] in ":：" or not block.text.isupper()


def _same_list(before: Block, block: Block) -> bool:
    if block.kind != "note" or _is_table(before) or _is_table(block):
        return False
    if before.marker:
        return bool(block.marker)
    return not block.marker and before.end == block.start and not _leads(block)


def _introduced(lead: Passage, blocks: list[Block]) -> Iterator[Passage]:
    rows = _rows(blocks[0])
    items = rows or [Passage(block.start, block.text) for block in blocks]
    if not lead.text:
        yield from items
    elif len(items) == 1:
        yield Passage(lead.start, _labelled(lead.text, items[0].text))
    elif not rows and sum(len(item.text) for item in items) <= _SHORT_LIST:
        yield Passage(lead.start, "\n".join([lead.text, *("- " + item.text.replace("\n", "\n  ") for item in items)]))
    else:
        label = lead.text
        if len(label) > _LABEL:  # too long to repeat, so its last sentence stands for it
            yield lead
            label = " ".join(label.split()).rpartition(". ")[2][-_LABEL:]
        yield from (Passage(item.start, _labelled(label, item.text)) for item in items)


def _labelled(label: str, text: str) -> str:
    on_one_line = label.rstrip("*_").endswith((":", "：")) and not FENCE.match(text)
    return label + (" " if on_one_line else "\n") + text


def _is_table(block: Block) -> bool:
    lines = block.text.split("\n", 2)
    return len(lines) == 3 and not block.marker and "|" in lines[0] and bool(_TABLE_RULE.fullmatch(lines[1]))


def _rows(block: Block) -> list[Passage]:
    """A table's rows, with each cell after the name of its column."""
    if not _is_table(block):
        return []
    header, _, *rows = map(_cells, block.text.split("\n"))
    found = []
    for start, cells in enumerate(rows, block.start + 2):
        names = header + [""] * len(cells)
        named = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell]
        found += [Passage(start, "; ".join(named))] if named else []
    return found


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(line.strip().removeprefix("|"))]
