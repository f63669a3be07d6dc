"""The conversations and memories of a Claude export. A team's export holds those of all its accounts."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from byheart.common.items import Fact, Item, Skipped
from byheart.formats import markdown_notes
from byheart.formats.chats import Chat
from byheart.formats.found import Found, Owned, dict_of, list_of, text_of, time_of

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}
_TOOL_BLOCKS = ("tool_use", "tool_result")
_UNSHOWN = re.compile(r"```\nThis block is not supported on your current device yet\.\n```")  # where a tool ran
_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*$", re.MULTILINE)


def names(users: Iterable[Any]) -> dict[str, str]:
    """Each account's address, which a person can recognise, by its id."""
    pairs = ((text_of(user.get("uuid")), text_of(user.get("email_address"))) for user in map(dict_of, users))
    return {id: address for id, address in pairs if address}


def conversation(entry: dict[str, Any], where: str) -> Iterator[Found]:
    if not (id := text_of(entry.get("uuid"))):
        yield Skipped(where, "It has no uuid. Export it again.")
        return
    chat = Chat(where, time_of(entry.get("created_at")))
    for number, message in enumerate(map(dict_of, list_of(entry["chat_messages"])), 1):
        if role := _ROLES.get(text_of(message.get("sender"))):
            _add(chat, text_of(message.get("uuid")) or str(number), role, message)
        else:
            chat.skip(f"message {number}", "Its sender is neither human nor assistant.")
    yield from _owned(dict_of(entry.get("account")).get("uuid"), chat.items(f"claude-{id}"))


def memories(entry: dict[str, Any], where: str) -> Iterator[Found]:
    text = _BOLD_LINE.sub(r"## \1", text_of(entry.get("conversations_memory")))
    items: list[Item] = []
    for item in markdown_notes.notes(text):
        item = item._replace(where=f"{where}, {item.where}")
        items.append(item._replace(scope="user") if isinstance(item, Fact) else item)
    for key in ("project_memories", "memory_files"):
        if entry.get(key):
            items.append(Skipped(f"{where}, {key}", "Save each as Markdown, and import it into its own project."))
    yield from _owned(entry.get("account_uuid"), items)


def _owned(account: Any, items: Iterable[Item]) -> Iterator[Found]:
    return (Owned(account, item) if text_of(account) else item for item in items)


def _add(chat: Chat, id: str, role: str, message: dict[str, Any]) -> None:
    at = message.get("created_at")
    for number, file in enumerate(map(dict_of, list_of(message.get("attachments")) + list_of(message.get("files")))):
        label = f"attached: {text_of(file.get('file_name')) or 'pasted text'}"
        chat.outside(f"{id}:file{number}", label, text_of(file.get("extracted_content")), at)
    blocks = [block for block in map(dict_of, list_of(message.get("content"))) if _is_tool(block) or _words(block)]
    if not blocks:
        text, tools = _UNSHOWN.subn("", text_of(message.get("text")))
        if tools:
            chat.outside(f"{id}:tools", "tools were used", at=at)
        chat.add(id, role, text, at)
    for number, (is_tool, run) in enumerate(groupby(blocks, _is_tool)):
        part = f"{id}:{number}" if number else id
        if is_tool:
            chat.outside(part, "tools were used", "\n".join(map(_work, run)), at)
        else:
            chat.add(part, role, "\n\n".join(map(_words, run)), at)


def _is_tool(block: dict[str, Any]) -> bool:
    return block.get("type") in _TOOL_BLOCKS and block.get("name") != "artifacts"


def _words(block: dict[str, Any]) -> str:
    """An artifact is written through a tool, but is the assistant's own text."""
    if block.get("name") == "artifacts":
        written = dict_of(block.get("input"))
        return text_of(written.get("content") or written.get("new_str"))
    return text_of(block.get("text")) if block.get("type") in ("text", "voice_note") else ""


def _work(block: dict[str, Any]) -> str:
    if block["type"] == "tool_use":
        return f"{text_of(block.get('name'))}: {json.dumps(block.get('input'), ensure_ascii=False)}"
    parts = list_of(block.get("content"))
    return "\n".join(text_of(part) or text_of(dict_of(part).get("text")) for part in parts)
