"""Times are stored as microseconds since 1970, in UTC."""

import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import overload

from byheart.errors import InvalidInputError

When = datetime | date | str

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def micros(when: When | None, name: str, *, end_of_day: bool = False) -> int | None:
    """Read the argument `name`. A time without a zone is local; a bare date means its start, or its end."""
    if when is None:
        return None
    try:
        if isinstance(when, str):
            with suppress(ValueError):
                when = date.fromisoformat(when)
        if isinstance(when, str):
            when = datetime.fromisoformat(when)
        if not isinstance(when, datetime):
            when = datetime.combine(when, datetime.max.time() if end_of_day else datetime.min.time())
        return (when.astimezone(UTC) - _EPOCH) // _MICROSECOND
    except (TypeError, ValueError, OverflowError, OSError):
        raise InvalidInputError(f"{name} is not a time. Write it like 2026-03-01 or 2026-03-01T14:30.") from None


def expiry(when: When | None) -> int | None:
    """What expires on a date lasts through that day."""
    return micros(when, "expires", end_of_day=True)


@overload
def moment(stored: int) -> datetime: ...
@overload
def moment(stored: int | None) -> datetime | None: ...
def moment(stored: int | None) -> datetime | None:
    return None if stored is None else _EPOCH + timedelta(microseconds=stored)


def local(when: datetime) -> datetime:
    with suppress(ValueError, OverflowError, OSError):  # the calendar's first and last day have no local form
        return when.astimezone()
    return when


def day(when: datetime) -> str:
    """The local date, as people and models are shown it."""
    return local(when).date().isoformat()
