"""Read a message in the shape of any of the three model APIs, as a dict or an SDK object."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from byheart.common import drafts, fences, times
from byheart.errors import InvalidInputError

MAX_TEXT = 2 * 1024 * 1024
MAX_BLOCK = 1024 * 1024
INTERRUPTED = "This call was interrupted, and may or may not have taken effect. Ask before repeating a change."

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_SENT_FIELDS = ("role", "content", "tool_calls", "tool_call_id")
_OPAQUE = ("role", "type", "id", "name", "status", "call_id", "tool_use_id", "tool_call_id", "signature",
           "encrypted_content")  # fmt: skip

Body = dict[str, Any]


class Call(NamedTuple):
    """A model's request to run one of the caller's tools."""

    id: str
    name: str
    arguments: Any
    kind: str  # its type in its API

    def answer(self, text: str, *, is_error: bool = False) -> Body:
        if self.kind == "tool_use":
            block = {"type": "tool_result", "tool_use_id": self.id, "content": text, "is_error": is_error}
            return {"role": "user", "content": [block]}
        if self.kind == "function":
            return {"role": "tool", "tool_call_id": self.id, "content": text}
        return {"type": f"{self.kind}_output", "call_id": self.id, "output": text}


class Message(NamedTuple):
    body: Body  # what a provider accepts back
    id: str | None = None
    name: str | None = None
    at: int | None = None

    @property
    def role(self) -> str:
        """Who is speaking. Anthropic's tool results come as the user's, and Responses' items have no role."""
        return "tool" if self.results() and not self.words else str(self.body.get("role") or "assistant")

    @property
    def words(self) -> str:
        """What the speaker said, without tools' output or the blocks that byheart injected."""
        return "" if is_result(self.body) else fences.without_blocks(text_in(self.body.get("content")))

    @property
    def text(self) -> str:
        return self.words or "\n".join(filter(None, map(output_of, filter(is_result, self.parts()))))

    def parts(self) -> Iterator[Body]:
        """The message itself, its content blocks and its tool calls."""
        yield self.body
        for field in () if is_result(self.body) else ("content", "tool_calls"):
            if isinstance(self.body.get(field), list):
                yield from (part for part in self.body[field] if isinstance(part, dict))

    def calls(self) -> list[Call]:
        return [call for part in self.parts() if (call := call_in(part))]

    def results(self) -> list[Body]:
        """The results of the caller's tools. Those of the provider's own stand inside the assistant's message."""
        return [part for part in self.parts() if is_result(part) and self.body.get("role") != "assistant"]


def call_in(part: Body) -> Call | None:
    kind = part.get("type")
    if kind == "tool_use":
        return Call(str(part.get("id")), str(part.get("name")), part.get("input"), kind)
    if kind in ("function_call", "custom_tool_call"):
        return Call(str(part.get("call_id")), str(part.get("name")), part.get("arguments", part.get("input")), kind)
    if isinstance(function := part.get("function"), dict):
        return Call(str(part.get("id")), str(function.get("name")), function.get("arguments"), "function")
    return None


def answered(result: Body) -> str:
    """The id of the call that a result answers."""
    return str(result.get("tool_use_id") or result.get("tool_call_id") or result.get("call_id") or "")


def is_result(part: Body) -> bool:
    kind = str(part.get("type"))
    return part.get("role") in ("tool", "function") or kind.endswith(("tool_result", "_output"))


def output_of(result: Body) -> str:
    return text_in(result.get("content", result.get("output")))


def text_in(content: Any) -> str:
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else []
    return "\n".join(str(block.get("text", "")) for block in blocks if _is_text(block))


def read_all(messages: Iterable[Any]) -> list[Message]:
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InvalidInputError('Pass messages as a list, such as [{"role": "user", "content": "Hello"}].')
    found = []
    for number, message in enumerate(messages, 1):
        try:
            found.append(read(message))
        except InvalidInputError as error:
            raise InvalidInputError(f"Message {number}: {error}") from None
    return found


def read(message: Any) -> Message:
    fields = _as_json(message)
    if not isinstance(fields, dict) or not isinstance(fields.get("role", fields.get("type")), str):
        raise InvalidInputError('It has no role. Write it like {"role": "user", "content": "Hello"}.')
    at = times.micros(fields.pop("at", None), "at")
    is_item = "type" in fields and "usage" not in fields  # of the Responses API, which wants it back whole
    body = fields if is_item else {field: fields[field] for field in _SENT_FIELDS if field in fields}
    content = body.get("content")
    if not isinstance(content, str | list) and (content is not None or not (is_item or "tool_calls" in body)):
        raise InvalidInputError("Its content must be a string or a list of content blocks.")
    if isinstance(content, list):
        body["content"] = [{"type": "text", "text": block} if isinstance(block, str) else block for block in content]
    id, name = (fields.get(field) for field in ("id", "name"))
    return Message(
        body,
        None if id is None else drafts.name_of(str(id), "Its id"),
        drafts.name_of(name, "Its name") if name and "role" in body else None,
        at,
    )


def bounded(message: Message) -> Message:
    """The message as it can be kept: blocks that are too large give way to placeholders."""
    said = text_in(message.body.get("content"))
    if len(said) > MAX_TEXT // 4 and len(said.encode()) > MAX_TEXT:
        raise InvalidInputError("A turn holds at most 2 MB of text. Split it into several turns.")
    return message._replace(body=_bounded(message.body))


def _bounded(part: Body) -> Body:
    part = dict(part)
    for field in ("content", "output"):
        if isinstance(part.get(field), list):
            part[field] = [_bounded_block(block) for block in part[field]]
        elif isinstance(part.get(field), str) and len(part[field]) > MAX_TEXT:
            part[field] = _placeholder("tool result")
    return part


def _bounded_block(block: Any) -> Any:
    if not isinstance(block, dict) or (_is_text(block) and len(str(block.get("text"))) <= MAX_TEXT):
        return block
    if is_result(block):
        return _bounded(block)
    if len(json.dumps(block)) <= MAX_BLOCK:
        return block
    kind = str(block.get("type", "block"))
    if "input" in block:  # a tool call, which its result will refer to
        return block | {"input": {"omitted": _placeholder("input")}}
    return {"type": "input_text" if kind.startswith("input_") else "text", "text": _placeholder(kind[:40])}


def _placeholder(what: str) -> str:
    return f"[{what} omitted: too large to keep]"


def _is_text(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS


def map_text(body: Body, change: Callable[[str, str], str]) -> Body:
    """Apply `change(field, text)` to all that someone wrote in a message, also within a call's JSON arguments."""

    def walk(field: str, value: Any, free: bool) -> Any:
        if isinstance(value, list):
            return [walk(field, item, free) for item in value]
        if isinstance(value, dict):
            if free or field == "input":  # a tool's own field names are text too, and mean nothing to the protocol
                label = value.get("name") or value.get("key")  # as in {"name": "DB_PASSWORD", "value": ...}
                called = label if isinstance(label, str) else "value"
                return {change("", k): walk(called if k == "value" else k, item, True) for k, item in value.items()}
            is_base64 = value.get("type") in ("base64", "redacted_thinking")
            return value if is_base64 else {name: walk(name, item, free) for name, item in value.items()}
        if free and type(value) is int:  # a PIN or a card number
            return value if (text := change(field, str(value))) == str(value) else text
        if not isinstance(value, str) or (not free and (field in _OPAQUE or _is_data_url(field, value))):
            return value
        if field == "arguments" and not free and isinstance(parsed := _json(value), dict):
            changed = walk("input", parsed, free)
            return value if changed == parsed else json.dumps(changed, ensure_ascii=False)
        return change(field, value)

    return {name: walk(name, item, False) for name, item in body.items()}


def _is_data_url(field: str, value: str) -> bool:
    return field in ("url", "image_url", "file_data") and value.startswith("data:")


def _json(text: str) -> Any:
    try:
        return _as_json(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _as_json(value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        return drafts.repaired(value)
    if value is None or isinstance(value, int | float):
        return value
    if depth > 100:
        raise InvalidInputError("It is nested more than 100 levels deep. Flatten it.")
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if isinstance(value, Mapping):
        return {drafts.repaired(str(key)): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise InvalidInputError(f"It holds a {type(value).__name__}. Use strings, numbers, lists, dicts or SDK objects.")
