"""Anybody's Markdown, such as AGENTS.md: its headings give the topics, and `passages` gives the notes."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from byheart.common import repository
from byheart.common.drafts import MAX_LABEL
from byheart.common.items import Fact, Item, Skipped
from byheart.formats.passages import passages
from byheart.formats.pieces import pieces
from byheart.formats.repeats import Repeats
from byheart.formats.source import Source
from byheart.markdown.parse import Block, parse

OTHER_FRONT_MATTER = "Of the front matter, only the name, title and description are used."

_OTHER_MARKUP = re.compile(r"<\?xml|<!doctype|<html|%PDF-", re.IGNORECASE)
_RULES_FILE = re.compile(r"(?:agents?|claude|gemini|copilot-instructions)\b|\.\w+rules$", re.IGNORECASE)
_INVISIBLE = re.compile(r"\ufeff|\x1b\[[\d;]*m")  # left by joining files, or by saving a terminal's output
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_IMAGE = re.compile(r"\[!\[[^\[\]]*\]\([^()]*\)\]\([^()]*\)|!\[[^\[\]]*\]\([^()]*\)")
_ANCHOR = re.compile(r"\[[^\[\]]*\]\(#[^()]*\)")
_TAG = re.compile(r"</?[a-zA-Z][\w-]*(?:\s[^<>]*)?/?>")
_CRUMBS = re.compile(r"(?:\[[^\[\]]*\]\([^()]*\)\s*[>›»/]\s*)+[^>›»/\n]{0,60}")
_FORBIDS = re.compile(r"\b(?:never|do not|don['’]?ts?|avoid|forbidden|prohibited|not allowed|anti-?patterns?)\b", re.I)
_ONE_MEMORY = 3000  # a described file up to this long is about one thing


class _Section(NamedTuple):
    headings: list[Block]  # from the outermost to its own
    blocks: list[Block]


def is_markdown(source: Source) -> bool:
    return not source.is_json and not _OTHER_MARKUP.match(source.head)


def read(source: Source) -> list[Item] | None:
    if not is_markdown(source):
        return None
    is_project = _belongs_to_a_project(source.path)
    finding = ".findings." in source.path.name  # byheart's own file of findings must not come back trusted
    return [
        item._replace(scope="project" if is_project else None, finding=finding) if isinstance(item, Fact) else item
        for item in notes(source.text)
    ]


def _belongs_to_a_project(path: Path) -> bool:
    if _RULES_FILE.match(path.name):
        return repository.containing(path.absolute().parent) is not None
    return path.name.lower().startswith("project.")


def front_matter(text: str) -> dict[str, str]:
    lines = _lines(text)
    return _front_matter(parse(lines), lines)


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in _INVISIBLE.sub("", text).split("\n")]


def notes(text: str) -> list[Fact | Skipped]:
    lines = _lines(text)
    blocks = parse(lines)
    front = _front_matter(blocks, lines)
    name, description = front.get("title") or front.get("name") or "", front.get("description")
    found: list[tuple[int, Fact | Skipped]] = list(_left_out(blocks, lines, front))
    if "name" in front and description and len(text) <= _ONE_MEMORY and all(map(_is_content, blocks[1:])):
        body = "\n".join(lines[blocks[0].end :]).strip()
        found.append((0, Fact(f"{description}\n\n{body}".strip(), "line 1", _topic([name]))))
    else:
        found += [(0, Fact(description, "line 1", _topic([name])))] if description else []
        found += _facts([block for block in blocks if block.kind != "note" or _is_content(block)], name)
    return [item for _, item in sorted(found, key=lambda pair: pair[0])]


def _facts(blocks: list[Block], name: str) -> Iterator[tuple[int, Fact | Skipped]]:
    sections = list(_sections(blocks))
    titles = [block for block in blocks if block.kind == "heading" and block.marker == "#"]
    title = titles[0] if len(titles) == 1 else None
    repeats = Repeats()
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        headings = [block for block in section.headings if block is not title or _FORBIDS.search(block.text)]
        topic = _topic([block.text for block in headings or section.headings] or [name])
        for start, text in passages(section.blocks):
            for piece in pieces(repeats.told_apart(text, topic)):
                yield start, Fact(piece, f"line {start + 1}", topic)
        has_subsections = following and len(following.headings) > len(section.headings)
        if section.headings and not has_subsections and not any(block.kind == "note" for block in section.blocks):
            start = section.headings[-1].start
            yield start, Skipped(f"line {start + 1}", "This heading has no notes under it.")


def _sections(blocks: list[Block]) -> Iterator[_Section]:
    section = _Section([], [])
    for block in blocks:
        if block.kind == "heading":
            yield section
            section = _Section([*(outer for outer in section.headings if outer.marker < block.marker), block], [])
        else:
            section.blocks.append(block)
    yield section


def _topic(headings: list[str]) -> str | None:
    """The nearest two headings, since "Testing" or "Triggers" alone says too little, and any that forbids the rest."""
    kept = [*filter(_FORBIDS.search, headings[:-2]), *headings[-2:]]
    names = [_LINK.sub(r"\1", text).replace("**", "").replace("`", "").strip(" :") for text in kept]
    topic = " > ".join(name for name, _ in groupby(names) if name)
    return (topic if len(topic) <= MAX_LABEL else names[-1][:MAX_LABEL]) or None


def _front_matter(blocks: list[Block], lines: list[str]) -> dict[str, str]:
    """Its top-level fields, each as one line of text."""
    if not blocks or blocks[0].kind != "layout" or not lines[blocks[0].start].startswith("---"):
        return {}
    front = {}
    for key, raw in _FIELD.findall("\n".join(lines[blocks[0].start + 1 : blocks[0].end - 1])):
        value = " ".join(re.sub(r"^\s*[>|][+-]?\s*\n", "", raw).split())
        quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        front[key] = value[1:-1].replace('\\"', '"') if quoted else value
    return front


def _left_out(blocks: list[Block], lines: list[str], front: dict[str, str]) -> Iterator[tuple[int, Skipped]]:
    if front.keys() - {"name", "title", "description"}:
        yield 0, Skipped("line 1", OTHER_FRONT_MATTER)
    for block in blocks:
        line = lines[block.start].lstrip()
        if block.kind == "layout" and line.startswith("<!--") and "byheart revision" not in line:
            yield block.start, Skipped(f"line {block.start + 1}", "It is a comment, or shares a line with one.")
        elif block.kind == "note" and _is_navigation(block.text):
            yield block.start, Skipped(f"line {block.start + 1}", "It is only navigation, an image or markup.")


def _is_content(block: Block) -> bool:
    return block.kind == "note" and not _is_navigation(block.text)


def _is_navigation(text: str) -> bool:
    if "](" not in text and not text.startswith("<"):
        return False
    rest = _TAG.sub("", _ANCHOR.sub("", _IMAGE.sub("", text)))
    return not any(map(str.isalpha, rest)) or bool(_CRUMBS.fullmatch(text))
