"""The period that a question names, such as "in May 2023" or "two weeks ago". It only boosts, so it may be rough."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import NamedTuple

from byheart.search.cues import COUNTS, MONTHS, SEASONS, UNITS, WEEKDAYS

DAY = 86_400_000_000


class Period(NamedTuple):
    start: int
    end: int
    phrase: str


_Days = tuple[date, int]  # the first day, and how many

_MONTH = "(?P<month>{})".format("|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(COUNTS)})(?: of)?"
_UNIT = f"(?P<unit>{'|'.join(UNITS)})s?"
_SEASON = f"(?P<season>{'|'.join(SEASONS)})"


def period(text: str, now: int) -> Period | None:
    """The first phrase of the table that the text holds, as local days counted from `now`."""
    text = text.lower()
    if not _HINTS.intersection(re.findall(r"[a-z]+", text)) and not re.search(_YEAR, text):
        return None
    for pattern, read in _PHRASES:
        if found := re.search(rf"\b{pattern}\b", text):
            try:
                first, days = read(found.groupdict(), date.fromtimestamp(now / 1e6))
                start = int(datetime(first.year, first.month, first.day).timestamp() * 1e6)
            except (ValueError, OverflowError, OSError):  # no such day, as in "31 June"
                continue
            return Period(start, start + days * DAY, found[0])
    return None


def _calendar(found: dict[str, str], today: date) -> _Days:
    """A day, month, season or year. Without a year, it is the latest that has begun."""
    month, days = 1, 365
    if name := found.get("month"):
        month, days = int(name) if name.isdigit() else [m[:3] for m in MONTHS].index(name[:3]) + 1, 31
    elif season := found.get("season"):
        month, days = SEASONS[season], 92
    day = int(found.get("day", 1))
    year = int(found.get("year") or today.year - ((month, day) > (today.month, today.day)))
    return date(year, month, day), 1 if "day" in found else days


def _length(found: dict[str, str]) -> int:
    count = found.get("count") or "1"
    return (COUNTS.get(count) or int(count)) * UNITS[found["unit"]]


def _ago(found: dict[str, str], today: date) -> _Days:
    slack = UNITS[found["unit"]] // 3
    return today - timedelta(_length(found) + slack), 2 * slack + 1


def _past(found: dict[str, str], today: date) -> _Days:
    return today - timedelta(_length(found)), _length(found) + 1


def _last(found: dict[str, str], today: date) -> _Days:
    """People mean either the calendar's last week or the past seven days, so this covers both."""
    gone = {"week": today.weekday(), "month": today.day, "year": today.timetuple().tm_yday}.get(found["unit"], 0)
    return today - timedelta(_length(found) + gone), _length(found) + gone


def _weekday(found: dict[str, str], today: date) -> _Days:
    weekend = found["weekday"] == "weekend"
    weekday = WEEKDAYS.index("saturday" if weekend else found["weekday"])
    return today - timedelta((today.weekday() - weekday - 1) % 7 + 1), 1 + weekend


_PHRASES: tuple[tuple[str, Callable[[dict[str, str], date], _Days]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"{_SEASON} (?:of )?{_YEAR}", _calendar),
    (rf"(?:in|during|of|last|this|early|late) {_MONTH}", _calendar),
    (rf"(?:during the|over the|last|this) {_SEASON}", _calendar),
    (rf"(?:in|during|of) {_YEAR}", _calendar),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past) (?P<weekday>weekend|{'|'.join(WEEKDAYS)})", _weekday),
    (rf"(?:the last|past|this) (?:{_COUNT} )?{_UNIT}", _past),
    (rf"last {_UNIT}", _last),
    ("(?:yesterday|last night)", lambda _, today: (today - timedelta(1), 1)),
    ("(?:today|this morning)", lambda _, today: (today, 1)),
)
# Most questions name no time, and this spares them the table.
_HINTS = frozenset((*MONTHS, *(m[:3] for m in MONTHS), *SEASONS, "ago", "last", "past", "this", "yesterday", "today"))
