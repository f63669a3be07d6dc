"""Find, and blank out, the places in a message that repeat what is being erased."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from byheart.common import fences, messages
from byheart.common.messages import Body
from byheart.guard.trust import is_memory_tool

ERASED = "[erased]"
FILE_TOOL = "memory"  # the name that Anthropic gives its memory tool

_SENTENCE = re.compile(r"(?:[^\n.!?。]|[.!?](?!\s|$))+[.!?。]*")
_ITEM = re.compile(r"^(?:- \[|Topics: ).*(?:\n  .*)*\n?", re.MULTILINE)
_COMMON = frozenset({"user", "that", "thi", "with", "from", "have", "their", "they", "should", "will", "alway"})


class Echoes:
    """Recognises texts, however they are spaced or cased, and sentences that have all their telling words."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = {text for text in texts if text.strip()}  # a keyed note may be blank
        forms = {" ".join(unicodedata.normalize(form, t).split()) for t in texts for form in ("NFC", "NFD")}
        forms |= {fences.inert(form) for form in forms}
        self._forms = sorted({form.rstrip(".!。") or form for form in forms}, key=len, reverse=True)
        self._folded = [form.casefold() for form in self._forms]
        self._telling = [words for text in texts if len(words := _telling_words(text)) >= 2]

    def __call__(self, text: str) -> bool:
        return self.blanked(text) != text

    def blanked(self, text: str) -> str:
        folded = " ".join(text.casefold().split())
        for form, quick in zip(self._forms, self._folded, strict=True):
            if quick in folded:
                pattern = r"\s+".join(map(re.escape, form.split()))
                text = re.sub(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", ERASED, text, flags=re.IGNORECASE)
        if likely := [words for words in self._telling if all(word in folded for word in words)]:
            text = _SENTENCE.sub(lambda found: _unless_said(found[0], likely), text)
        return text


def _unless_said(sentence: str, telling: list[set[str]]) -> str:
    words = _telling_words(sentence)
    return " " * sentence[0].isspace() + ERASED if any(wanted <= words for wanted in telling) else sentence


def _telling_words(text: str) -> set[str]:
    words = (word for word in re.findall(r"\w+", text.casefold()) if len(word) > 3 or not word.isalpha())
    return {word.removesuffix("s") for word in words} - _COMMON


def without_copies(body: Body, marks: tuple[str, ...], echoes: Echoes) -> Body:
    """A message without byheart's own copies: in the blocks that it wrote, and in calls to the memory tools.

    The list items that start with one of `marks` go whole, since an excerpt would not be recognised by its text.
    """

    def block(text: str) -> str:
        return echoes.blanked(_ITEM.sub(lambda item: "" if item[0].startswith(marks) else item[0], text))

    def part(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(part, value))
        if not isinstance(value, dict):
            return value
        call = messages.call_in(value)
        if call and is_memory_tool(call.name):
            return blanked(value, echoes)
        return {field: part(item) for field, item in value.items()}

    return messages.map_text(part(body), lambda _, text: fences.map_blocks(text, block))


class FileCopies:
    """Blanks the calls to Anthropic's memory tool that name an erased file, and their results.

    They go whole, since an edit or a view holds only pieces of the text. It must be given the messages in order.
    """

    def __init__(self, paths: Collection[str], echoes: Echoes) -> None:
        self._paths, self._echoes = paths, echoes
        self._named: dict[str, bool] = {}  # for each call's id, whether it named an erased file

    def without(self, body: Body) -> Body:
        content = body.get("content")
        return body | {"content": list(map(self._block, content))} if isinstance(content, list) else body

    def _block(self, block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        call = messages.call_in(block)
        if call and call.name == FILE_TOOL and isinstance(given := call.arguments, dict):
            paths = (str(given.get(field)).split("/") for field in ("path", "old_path", "new_path"))
            self._named[call.id] = any("/" + "/".join(filter(None, parts)) in self._paths for parts in paths)
            whole = block | {"input": {"command": given.get("command"), "path": ERASED}}
            return whole if self._named[call.id] else blanked(block, self._echoes)
        if messages.is_result(block) and (id := messages.answered(block)) in self._named:
            return block | {"content": ERASED} if self._named.pop(id) else blanked(block, self._echoes)
        return block


def blanked(body: Body, echoes: Echoes) -> Body:
    return messages.map_text(body, lambda _, text: echoes.blanked(text))
