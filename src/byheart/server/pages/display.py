"""Stored text as HTML. Only `Markup`'s own methods build it, and they escape whatever they are given."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from markupsafe import Markup

from byheart.common import messages
from byheart.common.terms import terms
from byheart.core import history
from byheart.records import Hit, Turn
from byheart.search.cues import CUES
from byheart.search.excerpt import excerpt
from byheart.server.pages import wording

_NEVER_SEEN = "\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f"
# Emoji and many scripts need these, so they are shown only where a note is under suspicion.
_JOINERS = "\xad\u034f\u061c\u115f\u1160\u180e\u200c-\u200f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef"
_HIDDEN = {False: re.compile(f"([{_NEVER_SEEN}]+)"), True: re.compile(f"([{_NEVER_SEEN}{_JOINERS}]+)")}
_MOST_COMPARED = 600  # words: comparing takes quadratic time
_SOURCE = 700


class Share(NamedTuple):
    """One reason for a hit's rank."""

    name: str
    label: str
    value: float
    percent: int  # of the largest


class Spoken(NamedTuple):
    """A turn as it is read: what was said, and the machinery that is folded away under a title."""

    words: str
    folds: list[tuple[str, str]]
    own: bool = False


def visible(text: str, suspect: bool = False) -> Markup:
    """The text, with a label in place of each run of characters that could hide or reorder something."""
    pieces = _HIDDEN[suspect].split(text)
    return Markup().join(_hidden(piece) if number % 2 else piece for number, piece in enumerate(pieces))


def _hidden(run: str) -> Markup:
    label = f"U+{ord(run[0]):04X}" + f" and {len(run) - 1} more hidden" * (len(run) > 1)
    return Markup('<span class="unseen">{}</span>').format(label)


def marked(text: str, query: str) -> Markup:
    """The text, with the words that it shares with the query marked."""
    wanted = set(terms(query[:1000])).difference(CUES["common"])
    return Markup().join(
        _tagged("mark", piece) if number % 2 and wanted.intersection(terms(piece)) else visible(piece)
        for number, piece in enumerate(re.split(r"(\w+)", text))
    )


def compared(new: str, old: str) -> Markup:
    """The new text with what was taken out and put in, unless the two have too little in common for that to help."""
    before, after = re.findall(r"\S+\s*", old + " "), re.findall(r"\S+\s*", new + " ")
    if max(len(before), len(after)) > _MOST_COMPARED or (matcher := SequenceMatcher(None, before, after)).ratio() < 0.4:
        return visible(new)
    pieces = []
    for verb, start, end, first, last in matcher.get_opcodes():
        gone, come = "".join(before[start:end]), "".join(after[first:last])
        pieces += [visible(come)] if verb == "equal" else [_tagged("del", gone), _tagged("ins", come)]
    return Markup().join(pieces)


def _tagged(tag: str, text: str) -> Markup:
    words = text.rstrip()
    return Markup("<{0}>{1}</{0}>{2}").format(tag, visible(words), text[len(words) :]) if words else Markup()


def around(text: str, note: str) -> Markup:
    """The part of a turn that a note seems to come from."""
    return marked(excerpt(text, note, 0, _SOURCE), note)


def shares(hit: Hit) -> list[Share]:
    ranked = sorted(((name, value) for name, value in hit.reasons.items() if round(value, 2)), key=lambda r: -r[1])
    largest = max((abs(value) for _, value in ranked), default=1)
    return [
        Share(name, wording.REASONS.get(name, name), value, round(100 * abs(value) / largest)) for name, value in ranked
    ]


def spoken(turn: Turn) -> Spoken:
    message = messages.Message(dict(turn.message))
    whole = "" if messages.is_result(message.body) else messages.text_in(turn.content)
    if turn.id.startswith(history.OWN):
        return Spoken("", [("Kept by byheart, and not part of the conversation", whole or message.text)], own=True)
    if turn.role in ("system", "developer"):
        return Spoken("", [("Instructions", whole)])
    folds = [("With what byheart added", whole)] * (whole != message.words) + list(_tools(message))
    return Spoken(message.words, folds)


def _tools(message: messages.Message) -> Iterator[tuple[str, str]]:
    for name, given in ((call.name, call.arguments) for call in message.calls()):
        yield (
            f"Called {name[:80]}",
            given if isinstance(given, str) else json.dumps(given, indent=2, ensure_ascii=False),
        )
    for part in filter(messages.is_result, message.parts()):
        yield "Result", messages.output_of(part)
