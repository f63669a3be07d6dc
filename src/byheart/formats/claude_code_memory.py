"""Claude Code's memory folder: a file for each fact, and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from pathlib import Path

from byheart.common import repository
from byheart.common.drafts import MAX_LABEL
from byheart.common.items import Fact, Item, Skipped
from byheart.formats import markdown_notes
from byheart.formats.found import text_of, time_of
from byheart.formats.source import Source
from byheart.records import Scope
from byheart.upkeep import places

_MARKDOWN = re.compile(r"(.+)\.md(?:\.txt)?", re.IGNORECASE)
_TYPE = re.compile(r"""(?<!\w)type: ["']?(user|feedback|project|reference)\b""")
_ENTRY = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\((?:\./)?([^():]+)\.md\)\s*[—–:-]*\s*(.*)", re.DOTALL)
_INDEX = "MEMORY"


def read(folder: Source) -> list[Item] | None:
    paths = folder.children()
    files = {path: Source(path) for path in paths if _stem(path) and path.is_file()}
    index = next((file for path, file in files.items() if _stem(path) == _INDEX), None)
    typed = [path for path, file in files.items() if file.head.startswith("---") and _type(file)]
    if not index and not typed:
        return None
    here = folder.path.absolute()
    ours = here.name == "memory" and here.parent.parent.name == "projects"
    scope: Scope | None = "project" if ours or repository.containing(here) else None
    origin = repository_of(here.parent) if ours else None
    items: list[Item] = []
    for path in paths:
        linked = index and path in files and (path == index.path or f"{_stem(path)}.md)" in index.text)
        if not (linked or path in typed or (ours and path in files)):
            items.append(Skipped(path.name, "It is not a memory, and the index does not list it. Import it by itself."))
            continue
        personal = _type(files[path]) == "user"
        for item in _notes(files[path], {_stem(path): file for path, file in files.items()}):
            if isinstance(item, Fact):
                item = item._replace(scope="user") if personal else item._replace(scope=scope, folder=origin)
            items.append(item)
    return items


def repository_of(project: Path) -> str | None:
    """The repository that a folder under projects/ stands for. Its name is ambiguous, but its transcripts say."""
    for path in sorted(project.glob("*.jsonl")):
        folder = next(filter(None, (text_of(row.get("cwd")) for row in Source(path).first_rows())), "")
        if places.repository_at(folder):
            return folder
    return None


def _stem(path: Path) -> str:
    return named[1] if (named := _MARKDOWN.fullmatch(path.name)) else ""


def _type(file: Source) -> str | None:
    front = markdown_notes.front_matter(file.text)
    found = _TYPE.search(f"{front.get('metadata', '')} type: {front.get('type', '')}")
    return found[1] if found else None


def _notes(file: Source, files: dict[str, Source]) -> Iterator[Item]:
    name, kind = _stem(file.path), _type(file)
    with file.opening():
        at = time_of(file.path.stat().st_mtime)
    front = markdown_notes.front_matter(file.text)
    for item in markdown_notes.notes(file.text):
        item = item._replace(where=f"{file.path.name}, {item.where}")
        if isinstance(item, Skipped):
            if item.reason != markdown_notes.OTHER_FRONT_MATTER:
                yield item
            continue
        item = item._replace(at=at, tags=[kind] if kind else ())
        if name != _INDEX:
            yield item._replace(topic=_under(front.get("name") or name, item.topic))
        elif not (entry := _ENTRY.fullmatch(item.text)):
            yield item
        elif entry[2] not in files or " ".join(entry[3].split()) not in " ".join(files[entry[2]].text.split()):
            # The index often says what its file does not, and is all there is of a file that has gone.
            yield item._replace(text=": ".join(filter(None, (entry[1], entry[3]))), topic=entry[2][:MAX_LABEL])


def _under(name: str, topic: str | None) -> str:
    """A heading such as "Fix" says too little without the memory's name."""
    return (name if topic in (None, name) else f"{name} > {topic}")[:MAX_LABEL]
