"""One row of a Claude Code transcript. The hooks import this on every prompt, so it must stay light."""

import re
from collections.abc import Callable
from typing import Any

from byheart.common.messages import text_in

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_THINKING = ("thinking", "redacted_thinking")  # bound to a system prompt that the transcript lacks
_ECHOES = ("<command-name>", "<command-message>", "<local-command-", "<bash-input>", "[Request interrupted by user")
_OUTPUTS = ("<bash-stdout>", "<bash-stderr>", "<task-notification>", "<teammate-message")
_ATTACHED_FILES = ("file", "edited_text_file", "selected_lines_in_ide", "directory")
_ATTACHED_OTHERS = ("mcp_resource", "teammate_mailbox")
_INSERTED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>.*?(?:</\1>|\Z)", re.DOTALL)


def message_of(row: dict[str, Any]) -> dict[str, Any] | None:
    """The row as a message for `Memory.record`, or None if it is no part of the conversation."""
    role, message = row.get("type"), row.get("message")
    if role not in ("user", "assistant") or not isinstance(message, dict) or any(map(row.get, _NOT_SAID)):
        return None
    if not isinstance(row.get("uuid"), str) or message.get("model") == "<synthetic>":
        return None
    content = message.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not isinstance(blocks, list):
        return None
    blocks = [block for block in blocks if isinstance(block, dict) and block.get("type") not in _THINKING]
    if role == "user":
        blocks = [typed for block in blocks if (typed := _typed(block))]
        if _is_anothers(row) or (blocks and _text(blocks[0]).startswith(_OUTPUTS)):  # not the person's words
            role = "tool"
    if not blocks:
        return None
    content = _text(blocks[0]) if len(blocks) == 1 and _text(blocks[0]) else blocks
    return {"id": row["uuid"], "at": row.get("timestamp"), "role": role, "content": content}


def brings_outside(row: dict[str, Any], is_trusted: Callable[[object], bool] = lambda path: False) -> bool:
    """Whether the model was shown outside content with no tool call, such as a file named with @."""
    attachment = _object(row.get("attachment"))
    if attachment.get("type") in _ATTACHED_FILES:
        return not is_trusted(attachment.get("filename") or attachment.get("path"))
    selected = row.get("type") == "user" and "<ide_selection>" in text_in(_object(row.get("message")).get("content"))
    return attachment.get("type") in _ATTACHED_OTHERS or _is_anothers(row) or _is_anothers(attachment) or selected


def _is_anothers(part: dict[str, Any]) -> bool:
    return _object(part.get("origin")).get("kind") not in (None, "human")


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(block: dict[str, Any]) -> str:
    text = block.get("text")
    return text if block.get("type") == "text" and isinstance(text, str) else ""


def _typed(block: dict[str, Any]) -> dict[str, Any] | None:
    """A block of the user's, without what Claude Code put in."""
    if block.get("type") != "text":
        return block
    text = _INSERTED.sub(_if_typed, _text(block)).strip()
    return {"type": "text", "text": text} if text and not text.startswith(_ECHOES) else None


def _if_typed(found: re.Match[str]) -> str:
    """A tag in the middle of a line, after which nothing is closed, is one that the person mentions."""
    begins_line = not found.start() or found.string[found.start() - 1] in "\n>"
    return "" if begins_line or "</" in found[0] else found[0]
