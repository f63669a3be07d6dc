"""Secrets that are known by what they are called."""

import re
from collections.abc import Iterator

from byheart.guard import secret_values as values

KINDS = frozenset({"a password", "an API key"})


def scan(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    for word, kind, accepts in (("password", "a password", values.is_password), ("key", "an API key", values.is_token)):
        if word in lowered:
            for match in re.finditer(word + r"""(?:["']? ?[:=] ?| is )["']?([^\s\0"']{4,200})""", lowered):
                if accepts(text[match.start(1) : match.end(1)]):
                    yield kind, *match.span(1)
