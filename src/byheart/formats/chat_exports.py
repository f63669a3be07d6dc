"""The data exports of ChatGPT and Claude: the zip, the unpacked folder, or one file of it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from byheart.common.items import Skipped
from byheart.errors import InvalidInputError
from byheart.formats import archive, chatgpt, claude_chats
from byheart.formats.found import Again, Found, Owned, dict_of
from byheart.formats.json_array import elements
from byheart.formats.source import Source

_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_WANTED = re.compile(rf"{_CONVERSATIONS.pattern}|users\.json|memories\.json")
_OBJECTS = re.compile(r"\[\s*\{")
_LOOK = 10  # entries in which to find a first conversation

# By the key that tells them apart.
_KINDS: dict[str, tuple[str, Callable[[dict[str, Any], str], Iterable[Found]]]] = {
    "mapping": ("ChatGPT export", chatgpt.conversation),
    "chat_messages": ("Claude export", claude_chats.conversation),
    "conversations_memory": ("Claude export", claude_chats.memories),
    "project_memories": ("Claude export", claude_chats.memories),
}


def read(source: Source) -> tuple[str, Iterable[Found]] | None:
    files = _files(source)
    users = [file for file in files if file is not source and file.path.name == "users.json"]
    files = [file for file in files if file not in users]
    first = (entry for file in files if file.head.startswith(("[", "{")) for entry in islice(_entries(file), _LOOK))
    if key := next(filter(None, map(_kind, first)), None):
        names = claude_chats.names(entry for file in users for entry in _entries(file))
        return _KINDS[key][0], Again(lambda: _found(files, names))
    if source.is_zip:
        raise InvalidInputError(
            f"{source.path} has no conversations.json with conversations of ChatGPT or Claude. "
            "Unpack it, and import what is inside."
        )
    return None


def _files(source: Source) -> list[Source]:
    if source.is_zip:
        return sorted(archive.members(source, _WANTED), key=lambda file: file.path)
    if source.is_folder:
        return [Source(path) for path in source.children() if _WANTED.fullmatch(path.name)]
    alone = source.head.startswith("{") and any(f'"{key}"' in source.head for key in _KINDS)
    return [source] if (alone and len(source.first_rows()) <= 1) or _OBJECTS.match(source.head) else []


def _entries(file: Source) -> Iterable[Any]:
    return [file.json] if file.head.startswith("{") else elements(file)


def _kind(entry: Any) -> str | None:
    """Notes may have a topic "mapping", and there it is a list."""
    keys = dict_of(entry).keys() & _KINDS.keys()
    return min((key for key in keys if key != "mapping" or isinstance(entry[key], dict)), default=None)


def _found(files: list[Source], names: dict[str, str]) -> Iterator[Found]:
    for file in files:
        for number, entry in enumerate(_entries(file), 1):
            where = f"{file.path.name}, entry {number}"
            if not (key := _kind(entry)):
                yield Skipped(where, "It is not a conversation.")
                continue
            for found in _KINDS[key][1](entry, where):
                yield found._replace(owner=names.get(found.owner, found.owner)) if isinstance(found, Owned) else found
