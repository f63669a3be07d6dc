"""A Markdown file of notes: its revision comment, and how it is rewritten around what a person typed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from byheart.markdown.escape import bullet, heading
from byheart.markdown.parse import Block, parse

_REVISION = re.compile(r"<!--\s*byheart revision (\d{1,18})\.([0-9a-f]+)[^<>\n]*-->")
_PLAIN = re.compile(rb"- \S")
_BOM = "\ufeff"

Ends = dict[str, int]  # for each topic ("" for none), the byte at which its next note goes


class Item(NamedTuple):
    text: str
    topic: str | None


class Revision(NamedTuple):
    number: int
    stamp: str

    def comment(self) -> str:
        return f"<!-- byheart revision {self.number}.{self.stamp}: edit freely, but keep this line -->"


class Document:
    """Raises ValueError unless the data is UTF-8 text."""

    def __init__(self, data: bytes) -> None:
        text = data.decode()
        if "\0" in text:
            raise ValueError("not text")
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        text = text.replace(_BOM, "")  # pasting leaves them anywhere, and a line must read as its note does
        self.lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        self._comments = {at: line for at, line in enumerate(self.lines) if "<!--" in line and _REVISION.search(line)}
        found = _REVISION.findall("\n".join(self._comments.values()))
        self.revisions = [Revision(int(number), stamp) for number, stamp in found]
        for at, line in self._comments.items():
            self.lines[at] = _REVISION.sub("", line)
        self.blocks = parse(self.lines)
        self.notes = [block for block in self.blocks if block.kind == "note"]

    def rewritten(
        self, edits: Mapping[int, str | None], additions: Iterable[Item], *, plain: bool = False
    ) -> "Document":
        """Replace or (None) drop the notes that start at the given lines, and add others under their topics.

        Everything else stays as it was typed. With `plain`, every note becomes a simple bullet and only headings stay.
        """
        waiting: dict[str | None, list[str]] = defaultdict(list)
        for item in additions:
            waiting[item.topic] += bullet(item.text)
        sections = self._sections()
        last = {section[0].topic if section else None: section for section in sections}
        out: list[str] = []
        at = 0
        for section in sections:
            topic = section[0].topic if section else None
            added = waiting.pop(topic, []) if last[topic] is section else []
            kept = [block for block in section if edits.get(block.start, "") is not None]
            if topic and not added and len(kept) == 1 < len(section):  # its last note went, so the heading goes too
                at = section[-1].end
                continue
            for block in section:
                if at < block.start and out and out[-1].strip():
                    out += [self.lines[i] for i in range(at, block.start) if i not in self._comments] or [""]
                out += self._shown(block, edits.get(block.start, ""), plain)
                at = block.end
            _append(out, added, tight=bool(kept and kept[-1].marker == "- "))
            if added and at < len(self.lines) and self.lines[at].strip():
                out.append("")
        for topic, added in waiting.items():
            _append(out, [heading(topic or ""), "", *added], tight=False)
        result = self._of(out)
        if (title := result._title()) and not self._title():  # a topic left alone at the top must not become the title
            out[title.start : title.end] = [heading(title.text)]
            return self._of(out)
        return result

    def _of(self, lines: list[str]) -> "Document":
        return Document((self._bom + self._newline.join([*lines, ""])).encode())

    def _title(self) -> Block | None:
        first = next((block for block in self.blocks if block.kind != "layout"), None)
        return first if first and first.kind == "heading" and first.text and not first.topic else None

    def _sections(self) -> list[list[Block]]:
        sections: list[list[Block]] = [[]]
        for block in self.blocks:
            if block.kind == "heading" and (block.topic or any(earlier.kind != "layout" for earlier in sections[-1])):
                sections.append([])
            sections[-1].append(block)
        return sections

    def _shown(self, block: Block, edit: str | None, plain: bool) -> list[str]:
        if edit is None:  # two plain lines must not close up into one sentence
            return [] if block.marker or not block.start or not self.lines[block.start - 1].strip() else [""]
        if block.kind == "note" and plain:
            return bullet(edit or block.text)
        if edit:
            return bullet(edit, block.marker if block.marker.endswith(" ") else "- ")
        lines = self.lines[block.start : block.end]
        if block.kind == "heading":  # indented, it would become part of a note that is added above it
            return [line.lstrip() for line in lines]
        if plain and block.kind == "layout" and lines[0].lstrip().startswith("<!--") and "-->" not in lines[-1]:
            return [lines[0] + " -->"]
        return lines

    def encoded(self, revision: Revision) -> tuple[bytes, Ends | None]:
        """The file's bytes, and where `extended` may add notes, if it safely can.

        The comment comes last, so that a file that is caught half written has none, and forgets nothing.
        """
        lines = self.lines[: self.blocks[-1].end] if self.blocks else []
        data = (self._bom + self._newline.join([*lines, *[""] * bool(lines), revision.comment(), ""])).encode()
        ends: Ends = {}
        offset, at = len(self._bom.encode()), 0
        for section in filter(None, self._sections()):
            offset += len(self._newline.join([*lines[at : section[-1].end], ""]).encode())
            at = section[-1].end
            ends.pop(section[0].topic or "", None)
            if section[-1].kind == "note":
                ends[section[0].topic or ""] = offset
        bare = {block.topic or "" for block in self.blocks} - ends.keys()
        open_comment = any(
            block.kind == "layout" and "<!--" in lines[block.start] and "-->" not in lines[block.end - 1]
            for block in self.blocks
        )
        return data, None if open_comment or not ends else ends | dict.fromkeys(bare, 0)


def _append(out: list[str], lines: list[str], *, tight: bool) -> None:
    if lines and not tight and out and out[-1].strip():
        out.append("")
    out += lines


def extended(
    data: bytes, ends: Ends, additions: Sequence[Item], revision: Revision
) -> tuple[list[bytes | memoryview], Ends] | None:
    """Add notes to a file that `encoded` made, without reading it again: the common write, and the cheap one."""
    newline = _newline(data)
    added: dict[str, list[str]] = defaultdict(list)
    for item in additions:
        added[item.topic or ""] += bullet(item.text)
    if any(not ends.get(topic, bool(topic)) for topic in added):  # no note to put it after
        return None
    tail = data.rindex(b"<!--") - len(newline)
    pieces: list[bytes | memoryview] = []
    moved, at, growth = {}, 0, 0
    for topic, end in [*sorted(ends.items(), key=lambda item: item[1]), *((t, tail) for t in added if t not in ends)]:
        if topic in added:
            lines = added[topic] if topic in ends else ["", heading(topic), "", *added[topic]]
            pieces += [memoryview(data)[at:end], newline.join([*lines, ""]).encode()]
            at, growth = end, growth + len(pieces[-1])
        moved[topic] = end and end + growth
    return [*pieces, memoryview(data)[at:tail], newline.join(["", revision.comment(), ""]).encode()], moved


def swapped(data: bytes, ends: Ends, old: str, new: str | None) -> tuple[bytes, Ends] | None:
    """Replace or (None) drop one line of a plain list, in such a file. Anything less clear needs the file read."""
    if "\n" in old + (new or ""):
        return None
    was, now = ((bullet(text)[0] + _newline(data)).encode() if text else b"" for text in (old, new))
    start = data.find(b"\n" + was) + 1
    end = start + len(was)
    if not start or data.count(was.removeprefix(b"- ")) > 1:  # one of them might be in a code block
        return None
    follows = _PLAIN.match(data, data.rfind(b"\n", 0, start - 1) + 1)
    if not _PLAIN.match(data, end) and not (end in ends.values() and (new or follows)):
        return None
    moved = {topic: at + (len(now) - len(was)) * (at >= end) for topic, at in ends.items()}
    return b"".join([memoryview(data)[:start], now, memoryview(data)[end:]]), moved


def _newline(data: bytes) -> str:
    return "\r\n" if data.endswith(b"\r\n") else "\n"


def render(items: Iterable[Item]) -> str:
    """Notes as a new document, with no revision comment."""
    return "\n".join(Document(b"").rewritten({}, items).lines)
