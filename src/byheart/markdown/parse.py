"""Split Markdown into notes.

This is a line reader and not a CommonMark parser, on purpose: to a person two plain lines are two notes, each block
must keep its exact source, and a file of 100,000 notes is read between two calls.
"""

import re
from typing import Literal, NamedTuple

from byheart.markdown.escape import FENCE, unescape, unescape_heading

_BULLET = re.compile(r"[ \t]*(?:[-*+•]|\d{1,9}[.)])(?:[ \t\xa0]+|$)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*))?")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_RULE = re.compile(r" {0,3}(?:-{3,}|\*{3,}|_{3,}|\* \* \*)\s*")
_FRONT_MATTER = re.compile(r"---[ \t]*\n[\w\"'-][^\n:]*:.*?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?。！？][\"'”’)*_]*$")
_MID_SENTENCE = re.compile(r"(?:[,;(—–]|\b(?:a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|with))$")
_WRAPPED = 50  # a shorter line did not end because it ran out of room


class Block(NamedTuple):
    kind: Literal["note", "heading", "layout"]
    start: int  # its first line, from 0
    end: int  # the line after its last
    text: str = ""
    topic: str | None = None  # the heading that it stands under, or that it is
    marker: str = ""  # a note's bullet with its spacing, or a heading's hashes


def parse(lines: list[str]) -> list[Block]:
    """The blocks of a document whose lines have no line ends. Blank lines belong to no block."""
    blocks = _Reader(lines).blocks()
    titles = [block for block in blocks if block.kind == "heading" and block.marker == "#"]
    if len(titles) == 1 and titles[0] is next(block for block in blocks if block.kind != "layout"):
        first = blocks.index(titles[0])  # a lone top heading names the file, and is no topic
        for i in range(first, len(blocks)):
            if i > first and blocks[i].kind == "heading":
                break
            blocks[i] = blocks[i]._replace(topic=None)
    return blocks


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.topic: str | None = None
        self.unclosed: set[str] = set()  # openers that nothing further down closes; looking once keeps this linear

    def blocks(self) -> list[Block]:
        lines, blocks = self.lines, []
        at = next((at for at, line in enumerate(lines) if line.strip()), 0)
        if front := _FRONT_MATTER.match("\n".join(lines[at : at + 500])):
            blocks.append(Block("layout", at, at + front[0].count("\n") + 1))
            at = blocks[0].end
        last = len(lines) - 1
        while at <= last:
            line = lines[at]
            if line[:2] == "- " and at < last and lines[at + 1][:2] == "- " and (text := line[2:].strip()):
                blocks.append(Block("note", at, at + 1, unescape(text), self.topic, "- "))  # most lines, so kept quick
                at += 1
            elif line.strip():
                blocks.append(self.block(at))
                at = blocks[-1].end
            else:
                at += 1
        return blocks

    def block(self, at: int) -> Block:
        line = self.lines[at]
        if heading := _HEADING.fullmatch(line):
            return self.heading(at, at + 1, heading[2] or "", heading[1])
        if _RULE.fullmatch(line):
            return Block("layout", at, at + 1, topic=self.topic)
        if line.lstrip().startswith("<!--"):
            end = self.comment_end(at)
            if "-->" not in self.lines[end - 1] or self.lines[end - 1].rstrip().endswith("-->"):
                return Block("layout", at, end, topic=self.topic)
            return self.note(at, end)  # words follow the comment, and must not be lost
        if bullet := _BULLET.match(line):
            end = at + 1
            while end < len(self.lines) and _spills(self.lines[end - 1], self.lines[end]):
                end += 1
            return self.note(at, end, bullet[0])
        if fence_end := self.fence_end(at):
            return self.note(at, fence_end)
        underline = at + 1 < len(self.lines) and _UNDERLINE.fullmatch(self.lines[at + 1])
        if underline and not _SENTENCE_END.search(line.rstrip()[-8:]):
            return self.heading(at, at + 2, line, "#" if "=" in underline[1] else "##")
        end = at + 1
        while end < len(self.lines) and _runs_on(self.lines[end - 1], self.lines[end], wrapped=end > at + 1):
            end += 1
        return self.note(at, end)

    def heading(self, start: int, end: int, text: str, marker: str) -> Block:
        self.topic = unescape_heading(text) or None
        return Block("heading", start, end, self.topic or "", self.topic, marker)

    def note(self, start: int, end: int, marker: str = "") -> Block:
        """A note runs on through what is indented under it, and through code that it introduces."""
        lines = self.lines
        indent = _indent(lines[start])
        for at in range(end, len(lines)):
            if at < end or not lines[at].strip():
                continue
            introduced = (at == end or lines[end - 1].rstrip("*_ ").endswith(":")) and not FENCE.match(lines[end - 1])
            if _indent(lines[at]) >= indent + 2:
                end = at + 1
            elif introduced and (fence_end := self.fence_end(at)):
                end = fence_end
            else:
                break
        width = len(marker.expandtabs(4)) if marker else indent
        rest = [line.expandtabs(4) if line[:1] == "\t" else line for line in lines[start + 1 : end]]
        cut = min([width] + [_indent(line) for line in rest if line.strip()])
        text = "\n".join([lines[start][len(marker) :].lstrip(), *(line[cut:] for line in rest)]).strip()
        return Block("note" if text else "layout", start, end, unescape(text), self.topic, marker)

    def fence_end(self, start: int) -> int | None:
        opening = FENCE.match(self.lines[start])
        if not opening or opening[1] in self.unclosed:
            return None
        deepest = _indent(self.lines[start]) + 1  # a fence inside a later bullet must not close this one
        for at in range(start + 1, len(self.lines)):
            line = self.lines[at].strip()
            if line.startswith(opening[1]) and not line.strip("`~") and _indent(self.lines[at]) <= deepest:
                return at + 1
        self.unclosed.add(opening[1])
        return None

    def comment_end(self, start: int) -> int:
        for at in range(start, start if "<!--" in self.unclosed else len(self.lines)):
            if "-->" in self.lines[at]:
                return at + 1
        self.unclosed.add("<!--")
        return start + 1


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _spills(line: str, following: str) -> bool:
    """Whether `following` finishes the sentence of a bullet that was wrapped without an indent."""
    return following[:1].islower() and len(line) >= _WRAPPED and not _SENTENCE_END.search(line.rstrip()[-8:])


def _runs_on(line: str, following: str, *, wrapped: bool) -> bool:
    """Whether `following` goes on with a table, a quotation, a sentence, or a paragraph known to be `wrapped`."""
    line, start = line.strip(), following.lstrip()
    if line[0] in "|>" or start[:1] in ("", "|", ">"):
        return line[0] == start[:1]
    if any(pattern.match(following) for pattern in (_BULLET, FENCE)) or start.startswith(("#", "<!--", "---")):
        return False
    if len(line) < _WRAPPED or (_SENTENCE_END.search(line[-8:]) and not wrapped):
        return False
    return wrapped or not start[0].isupper() or bool(_MID_SENTENCE.search(line[-8:]))
