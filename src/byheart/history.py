"""Turn a session's turns back into messages that its provider accepts."""

from collections.abc import Iterable

from byheart import messages
from byheart.messages import Body, Call, Message

_THINKING = ("thinking", "redacted_thinking")


def sendable(bodies: Iterable[Body], *, altered: bool) -> list[Body]:
    """Every call gets a result and every result has its call, however the session was cut short.

    Anthropic binds thinking blocks to everything before them, so they go if anything was `altered`.
    """
    out: list[Body] = []
    waiting: dict[str, Call] = {}
    for body in bodies:
        results = Message(body).results()
        orphans = [result for result in results if not waiting.pop(messages.answered(result), None)]
        kept = _without(body, orphans, thinking=altered)
        if kept is None:
            continue
        if len(results) > len(orphans):
            _add_results(out, kept)
        else:
            if "role" in body and not ("type" in body and body["role"] == "assistant"):  # not one of a reply's items
                _interrupt(out, waiting)
            out.append(kept)
        waiting |= {call.id: call for call in Message(kept).calls()}
    _interrupt(out, waiting)
    return out


def _without(body: Body, orphans: list[Body], *, thinking: bool) -> Body | None:
    if any(orphan is body for orphan in orphans):
        return None
    if isinstance(body.get("content"), list) and not messages.is_result(body):
        blocks = [block for block in body["content"] if block not in orphans and not (thinking and _is_thinking(block))]
        body = body | {"content": blocks}
    empty = body.get("role") in ("user", "assistant") and not body.get("content") and not body.get("tool_calls")
    return None if empty else body


def _is_thinking(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") in _THINKING


def _add_results(out: list[Body], body: Body) -> None:
    """Anthropic wants all the results of one reply in one message, ahead of any text."""
    if body.get("role") == "user" and out[-1].get("role") == "user" and Message(out[-1]).results():
        blocks = out[-1]["content"] + body["content"]
        out[-1] = out[-1] | {"content": sorted(blocks, key=lambda block: not messages.is_result(block))}
    else:
        out.append(body)


def _interrupt(out: list[Body], waiting: dict[str, Call]) -> None:
    for call in waiting.values():
        _add_results(out, call.answer(messages.INTERRUPTED, is_error=True))
    waiting.clear()
