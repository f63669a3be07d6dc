"""A folder with project.md and user.md, each for its scope."""

import re

from byheart.common.items import Fact, Item, Skipped
from byheart.errors import InvalidInputError
from byheart.formats import markdown_notes
from byheart.formats.source import Source

_SCOPE_FILE = re.compile(r"(project|user)\.(?:md|markdown|txt|md\.txt)", re.IGNORECASE)


def read(folder: Source) -> list[Item] | None:
    paths = folder.children()
    if not any(_SCOPE_FILE.fullmatch(path.name) for path in paths):
        return None
    items: list[Item] = []
    for path in paths:
        if not (named := _SCOPE_FILE.fullmatch(path.name)):
            items.append(Skipped(path.name, "Only project.md and user.md are read from a folder. Import it by itself."))
            continue
        source = Source(path)
        if not markdown_notes.is_markdown(source):
            raise InvalidInputError(f"{path} is not Markdown. Import it by itself.")
        for item in markdown_notes.notes(source.text):
            item = item._replace(where=f"{path.name}, {item.where}")
            if isinstance(item, Fact):
                item = item._replace(scope="user" if named[1].lower() == "user" else "project")
            items.append(item)
    return items
