from datetime import date, datetime

import pytest

from byheart.search.dates import DAY, period

NOW = int(datetime(2024, 3, 13, 12).timestamp() * 1e6)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("on 7 May, 2023", date(2023, 5, 7), 1),
        ("on May 7th", date(2023, 5, 7), 1),
        ("since 2023-05-07", date(2023, 5, 7), 1),
        ("in January", date(2024, 1, 1), 31),
        ("in 2022", date(2022, 1, 1), 365),
        ("two weeks ago", date(2024, 2, 26), 5),
        ("last Saturday", date(2024, 3, 9), 1),
        ("last week", date(2024, 3, 4), 9),
        ("in the past 3 days", date(2024, 3, 10), 4),
        ("yesterday", date(2024, 3, 12), 1),
    ],
)
def test_periods(text, first, days):
    found = period(text, NOW)
    assert (date.fromtimestamp(found.start / 1e6), (found.end - found.start) // DAY) == (first, days)


@pytest.mark.parametrize("text", ["may we deploy?", "port 8080", "port 2020", "31 June", "the last commit"])
def test_other_text_names_no_period(text):
    assert period(text, NOW) is None
