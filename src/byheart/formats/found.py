"""What readers give, and their ways with JSON of which no field can be relied on."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar

from byheart.common import times
from byheart.common.items import Item
from byheart.errors import InvalidInputError

_T = TypeVar("_T")
_MILLISECONDS = 1e11  # as seconds, this would be the year 5138


class Owned(NamedTuple):
    """An item of a source that says whose it is."""

    owner: str
    item: Item


Found = Item | Owned


@dataclass
class Again(Generic[_T]):
    """Reads anew each time that it is gone through, and so never holds everything."""

    start: Callable[[], Iterator[_T]]

    def __iter__(self) -> Iterator[_T]:
        return self.start()


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else ""


def dict_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def list_of(value: Any) -> list[Any]:
    """A lone value stands for a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def time_of(value: Any) -> datetime | None:
    """From ISO 8601, or from seconds or milliseconds since 1970."""
    with suppress(InvalidInputError, ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return times.moment(times.micros(value, "at"))
        if type(value) in (int, float) and value > 0:
            return datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS else value, UTC)
    return None
