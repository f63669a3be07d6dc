"""What a conversation shows: whether it has read outside content, and what the person typed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

from byheart.common import fences, messages
from byheart.common.messages import Body, Call, Message
from byheart.records import Origin

Vouch = Callable[[Call], bool]  # whether one call's result is trusted, where its tool's name does not settle that

MEMORY_TOOLS = frozenset({"save_note", "recall_notes", "read_memory", "delete_note", "search_sessions"})

HOST_PREFIX = "mcp__byheart__"

_ATTACHMENTS = ("document", "search_result", "input_file", "file")
_CLIENT_CALLS = ("function_call", "custom_tool_call")  # every other "*_call" item was run by the provider
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+|(?<=[。！？])|\n(?=[ \t]*(?:\n|[-*+•] |\d+[.)] |[A-Z]))"
)
_LEAD_IN = re.compile(
    r"(?:[-*+•] |(?:please|also|and|oh|ok|okay|actually|by the way|btw|fyi|from now on)[,:]? |"
    r"(?:remember|note|keep in mind|don't forget)(?: that|[,:])? )"
)


class Exposure:
    """Follows a conversation, message by message. Once `outside` is true, it stays so."""

    def __init__(self, trusted: Collection[str] = (), *, outside: bool = False, vouch: Vouch | None = None) -> None:
        self.outside = outside
        self._trusted, self._vouch = trusted, vouch
        self._calls: dict[str, Call] = {}  # by id

    def note_calls(self, message: Message) -> None:
        self._calls.update((call.id, call) for call in message.calls())

    def read(self, message: Message) -> Origin:
        """Take in the next message, and say whose its words are."""
        self.note_calls(message)
        self.outside = self.outside or any(map(self._is_outside, message.parts()))
        role = message.role
        if role in ("user", "system", "developer"):  # the last two are the calling program's
            return "person"
        return "external" if self.outside or role == "tool" else "agent"

    def _is_outside(self, part: Body) -> bool:
        kind = str(part.get("type"))
        if fences.UNVERIFIED in messages.output_of(part):
            return True
        if not messages.is_result(part):
            return kind in _ATTACHMENTS or (kind.endswith("_call") and kind not in _CLIENT_CALLS)
        call = self._calls.get(messages.answered(part))  # a result whose call was trimmed away counts as outside
        return not (call and self._trusts(call)) and messages.output_of(part) != messages.INTERRUPTED

    def _trusts(self, call: Call) -> bool:
        return is_memory_tool(call.name) or call.name in self._trusted or bool(self._vouch and self._vouch(call))


def is_memory_tool(name: str) -> bool:
    return name.removeprefix(HOST_PREFIX) in MEMORY_TOOLS


def was_typed(text: str, conversation: Iterable[Message]) -> bool:
    """Whether the text is nothing but whole sentences of the person's, with or without a "Remember that"."""
    typed = set()
    for sentence in (s for message in conversation if message.role == "user" for s in _sentences(message.words)):
        typed.add(sentence)
        for _ in range(3):
            if lead_in := _LEAD_IN.match(sentence):
                typed.add(sentence := sentence[lead_in.end() :])
    wanted = _sentences(text)
    return bool(wanted) and typed.issuperset(wanted)


def _sentences(text: str) -> list[str]:
    pieces = _SENTENCE_END.split(unicodedata.normalize("NFC", text).replace("’", "'"))
    return list(filter(None, (" ".join(piece.split()).casefold().rstrip(".!。！") for piece in pieces)))
