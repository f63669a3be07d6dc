"""The conversation of the graph that is calling its store."""

from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables.config import var_child_runnable_config

from byheart.common.messages import Body
from byheart.errors import InvalidInputError

_READ = "__pregel_read"  # what a running node is given to read the state. LangGraph has no public name for it.
# Any other block is an attachment, or comes from a provider's own tool.
_SAID = ("text", "refusal", "reasoning", "thinking", "redacted_thinking", "image", "audio", "video", "tool_call",
         "tool_call_chunk", "invalid_tool_call", "tool_use", "function_call")  # fmt: skip


def running_thread(messages_key: str | None) -> tuple[str | None, list[Body]]:
    """The session that stands for the thread, and its messages. Outside a graph there is neither."""
    config = (var_child_runnable_config.get() or {}).get("configurable", {})
    if messages_key is None or _READ not in config:
        return None, []
    session = None if config.get("thread_id") is None else f"langgraph:{config['thread_id']}"
    try:
        state = config[_READ]([messages_key], False).get(messages_key) or []
    except KeyError:  # this graph has no such field
        return session, []
    return session, [_body(message) for message in _messages(state)]


def _messages(state: Any) -> list[BaseMessage]:
    try:
        return convert_to_messages(state if isinstance(state, list) else [state])
    except (ValueError, NotImplementedError):
        raise InvalidInputError(
            "The graph's state does not hold messages there. Name their field in messages_key, or pass None."
        ) from None


def _body(message: BaseMessage) -> Body:
    """As much of a message as tells whether it is outside content."""
    if message.type in ("tool", "function"):
        return {"role": "tool", "tool_call_id": getattr(message, "tool_call_id", ""), "content": str(message.text)}
    content: list[Body] = [{"type": "text", "text": str(message.text)}]
    blocks = (block["value"] if block["type"] == "non_standard" else block for block in message.content_blocks)
    content += [{"type": "file"} for block in blocks if block.get("type") not in _SAID]
    calls = [*getattr(message, "tool_calls", ()), *getattr(message, "invalid_tool_calls", ())]
    content += [{"type": "tool_use", "id": call["id"], "name": call["name"]} for call in calls]
    return {"role": "user" if message.type == "human" else "assistant", "content": content}
