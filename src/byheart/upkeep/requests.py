"""What passes between consolidation and a model: its requests, and the suggestions that come back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from byheart.common.drafts import Draft
from byheart.guard import secrets
from byheart.records import Note, Turn

LONGEST_TURN = 8_000  # characters


class Request(NamedTuple):
    """What a model sees in one call. Whatever it answers is as untrusted as the least trusted of this."""

    project: str
    turns: Sequence[Turn] = ()
    notes: Sequence[Note] = ()

    @property
    def outside(self) -> bool:
        return any(source.origin == "external" for source in self.sources().values())

    def sources(self) -> dict[str, Note | Turn]:
        """By the labels that a model cites."""
        notes: dict[str, Note | Turn] = {f"n{number}": note for number, note in enumerate(self.notes, 1)}
        return notes | {f"t{number}": turn for number, turn in enumerate(self.turns, 1)}

    def may_replace(self, source: Note | Turn) -> bool:
        if not isinstance(source, Note) or (source.project or "") != self.project:
            return False
        return not (source.pinned or source.expires or source.not_a_secret)  # a successor would lose each of these


class Suggestion(NamedTuple):
    """What a model said, of which nothing is checked yet."""

    text: str
    topic: str | None
    sources: list[str]
    replaces: list[str]


class Proposal(NamedTuple):
    draft: Draft
    sources: tuple[Note | Turn, ...]
    replaces: tuple[Note, ...]


@dataclass
class Batch:
    """Requests that together read some sessions, or a scope's notes, up to the `marks`."""

    requests: list[Request]
    marks: dict[str, int]
    proposals: list[Proposal] = field(default_factory=list)
    answered: bool = True


def shown(source: Note | Turn) -> str:
    """A source's text, fit to be sent."""
    text = secrets.redact(source.text)
    half = LONGEST_TURN // 2
    return text if len(text) <= LONGEST_TURN else f"{text[:half]}\n[…]\n{text[-half:]}"
