"""Turn a session's turns back into messages that its provider accepts."""

from collections.abc import Iterable

from byheart.common import fences, messages
from byheart.common.messages import Body, Call, Message
from byheart.records import Session
from byheart.store import sessions
from byheart.store.ledger import Ledger, token

_THINKING = ("thinking", "redacted_thinking")
OWN = "byheart-"  # starts the id of a turn that byheart keeps for itself, and that is no part of the conversation
_SUMMARY = f"{OWN}summary-"


def summary(text: str, keep: int, *, outside: bool) -> Message:
    """The turn that stands in for all before position `keep`. It is as untrusted as the least trusted of them."""
    lines = f"A summary of the earlier part of this conversation:\n  {fences.inert(text)}"
    block = fences.block("unverified", f"{fences.WARNING}\n{lines}") if outside else fences.block("summary", lines)
    return Message({"role": "user", "content": block}, f"{_SUMMARY}{keep:09}-{token()}")


def of(ledger: Ledger, session: Session) -> list[Body]:
    latest = sessions.last_with_prefix(ledger, session.id, _SUMMARY)
    keep = latest.id.removeprefix(_SUMMARY)[:9] if latest else ""
    turns = sessions.turns(ledger, session.id, int(keep) if keep.isdecimal() else 0)
    turns = [*filter(None, [latest]), *(turn for turn in turns if not turn.id.startswith(OWN))]
    since = latest.position if latest else 0  # thinking from here on was made with the summary before it
    bodies = (_without(dict(turn.message), [], thinking=turn.position < since) for turn in turns)
    return sendable(filter(None, bodies), altered=session.altered)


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
