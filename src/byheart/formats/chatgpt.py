"""A conversation of a ChatGPT export: a tree of messages, of which the person saw one branch."""

import re
from collections.abc import Iterator
from typing import Any

from byheart.common.items import Item, Skipped
from byheart.formats.chats import Chat
from byheart.formats.found import dict_of, list_of, text_of, time_of

_UNSAID = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
_SOURCES = ("citations", "search_result_groups")  # a search does not always leave a tool's message
_CITATION = re.compile(" ?\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def conversation(entry: dict[str, Any], where: str) -> Iterator[Item]:
    if not (id := text_of(entry.get("conversation_id") or entry.get("id"))):
        yield Skipped(where, "It has no id. Export it again.")
        return
    chat, nodes = Chat(where, time_of(entry.get("create_time"))), entry["mapping"]
    branch = _branch(nodes, text_of(entry.get("current_node")))
    cut_off = not branch or dict_of(nodes[branch[0]]).get("parent")
    if cut_off and any(_message(nodes[key]) for key in nodes.keys() - branch):
        chat.skip("its beginning", "A message is missing from the export, so those before it cannot be placed.")
    for key in branch:
        _add(chat, key, _message(nodes[key]))
    yield from chat.items(f"chatgpt-{id}")


def _message(node: Any) -> dict[str, Any]:
    return dict_of(dict_of(node).get("message"))


def _branch(nodes: dict[str, Any], last: str) -> list[str]:
    """From the first message to the current one, or else the latest. Exports may lack `children`."""
    if last not in nodes:
        parents = {text_of(dict_of(node).get("parent")) for node in nodes.values()}
        last = max((key for key in nodes if key not in parents), key=lambda key: _seconds(nodes[key]), default="")
    path: dict[str, None] = {}
    while last in nodes and last not in path:
        path[last] = None
        last = text_of(dict_of(nodes[last]).get("parent"))
    return list(reversed(path))


def _seconds(node: Any) -> float:
    when = time_of(_message(node).get("create_time"))
    return when.timestamp() if when else 0


def _add(chat: Chat, id: str, message: dict[str, Any]) -> None:
    author, content, metadata = (dict_of(message.get(key)) for key in ("author", "content", "metadata"))
    role, text, at = author.get("role"), _text(content), message.get("create_time")
    if role == "tool":
        chat.outside(id, f"result of {text_of(author.get('name')) or 'a tool'}", text, at)
    elif not message or role == "system" or content.get("content_type") in _UNSAID:
        return
    elif role not in ("user", "assistant"):
        chat.skip(f"message {id[:64]}", "Its author is none of user, assistant, tool and system.")
    elif (recipient := text_of(message.get("recipient"))) not in ("", "all"):
        chat.outside(id, f"call to {recipient}", text, at)
    elif not metadata.get("is_visually_hidden_from_conversation"):
        if files := [text_of(dict_of(file).get("name")) for file in list_of(metadata.get("attachments"))]:
            chat.outside(f"{id}:files", f"attached: {', '.join(files)}", at=at)
        if any(map(metadata.get, _SOURCES)) or _CITATION.search(text):
            chat.outside(f"{id}:sources", "sources were consulted", at=at)
        chat.add(id, role, _CITATION.sub("", text), at)


def _text(content: dict[str, Any]) -> str:
    parts = [*list_of(content.get("parts")), content.get("text"), content.get("result")]
    return "\n".join(filter(None, map(_part, parts)))


def _part(part: Any) -> str:
    """Speech comes with its transcription."""
    if dict_of(part).get("content_type") == "image_asset_pointer":
        return "[image]"
    return text_of(part) or text_of(dict_of(part).get("text"))
