"""Gather another program's conversation as messages that can be kept."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from byheart.common import messages
from byheart.common.items import Item, Skipped, Transcript
from byheart.formats.found import time_of


class Chat:
    def __init__(self, where: str, began: datetime | None = None) -> None:
        self._where, self._at = where, began
        self._messages: list[dict[str, Any]] = []
        self._skipped: list[Skipped] = []
        self._exposed: int | None = None

    def add(self, id: str, role: str, content: str | list[Any], at: Any = None) -> None:
        """A message with no time of its own has that of the one before it."""
        self._at = time_of(at) or self._at
        if isinstance(content, str) and not content.strip():
            return
        if len(messages.text_in(content).encode(errors="replace")) > messages.MAX_TEXT:
            content = "[message omitted: too large to keep]"
            self.skip(f"message {len(self._messages) + 1}", "It has over 2 MB of text. A placeholder stands for it.")
        self._messages.append({"id": id, "role": role, "content": content, "at": self._at})

    def outside(self, id: str, label: str, text: str = "", at: Any = None) -> None:
        """A file, a page or a tool's work. As a tool's turn it is nobody's words, and what follows is `external`."""
        self.add(id, "tool", f"[{label}]\n{text}".rstrip(), at)

    def expose(self) -> None:
        """Outside content was read here that gets no turn."""
        if self._exposed is None:
            self._exposed = len(self._messages)

    @property
    def is_empty(self) -> bool:
        return not self._messages

    def skip(self, place: str, reason: str) -> None:
        self._skipped.append(Skipped(f"{self._where}, {place}", reason))

    def items(self, session: str, folder: str | None = None) -> Iterator[Item]:
        first = next(filter(None, (message["at"] for message in self._messages)), None)
        cut = len(self._messages) if self._exposed is None else self._exposed
        for part, outside in ((self._messages[:cut], False), (self._messages[cut:], True)):
            if part:
                yield Transcript(session, part, self._where, first, folder, outside)
        yield from self._skipped
