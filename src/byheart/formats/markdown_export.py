"""The active notes as one readable document, which imports again note for note."""

import re
from collections.abc import Iterator

from byheart.common.items import Fact, Item
from byheart.formats.source import Source
from byheart.markdown import document
from byheart.markdown.escape import heading
from byheart.markdown.parse import parse
from byheart.memory import Memory
from byheart.records import Scope

_MARK = "<!-- byheart export: active notes -->"
_FINDINGS = "Unverified findings from outside sources"
_UNVERIFIED = "[unverified] "  # on each finding, so that one copied out of the file still says what it is
_USER_TITLE = re.compile(rf"User(?:: {_FINDINGS})?")


def export_markdown(memory: Memory) -> Iterator[str]:
    """The lines of a document with the active notes of the user scope and the open project."""
    notes = memory.notes()
    yield _MARK + "\n"
    for scope, title in (("user", "User"), ("project", " ".join(f"Project {memory.project}".split()))):
        for findings in (False, True):
            items = [
                document.Item(_UNVERIFIED * findings + note.text, note.topic)
                for note in notes
                if note.scope == scope and (note.origin == "external") == findings
            ]
            if items:
                shown = heading(f"{title}: {_FINDINGS}" if findings else title).removeprefix("#")
                lines = ["", shown, "", *document.render(items).strip("\n").split("\n")]
                yield from (line + "\n" for line in lines)


def read(source: Source) -> list[Item] | None:
    if not source.head.startswith(_MARK):
        return None
    items: list[Item] = []
    scope: Scope | None = None
    topic, findings = None, False
    for block in parse(source.text.split("\n")):
        if block.kind == "heading" and block.marker == "#":
            scope = "user" if _USER_TITLE.fullmatch(block.text) else "project"
            topic, findings = None, block.text.endswith(_FINDINGS)
        elif block.kind == "heading":
            topic = block.text
        elif block.kind == "note":
            text = block.text.removeprefix(_UNVERIFIED) if findings else block.text
            items.append(Fact(text, f"line {block.start + 1}", topic, scope=scope, finding=findings))
    return items
