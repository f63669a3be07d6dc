"""For adapters that must know what a conversation has read, also outside a call of the five tools."""

from collections.abc import Iterable
from typing import Any

from byheart.messages import read_all
from byheart.records import Origin
from byheart.tools import Tools


class Watch(Tools):
    """The tools of one conversation, with their judgement of it laid open."""

    @property
    def session(self) -> str | None:
        return self._session

    @property
    def writer(self) -> Origin:
        """The origin of what the model writes now."""
        return "external" if self._outside else "agent"

    def follow(self, messages: Iterable[Any]) -> None:
        self._follow(read_all(messages))

    def expose(self) -> None:
        """The conversation has been shown a finding, or holds something whose source cannot be seen."""
        self._expose()
