"""Finds secrets in text, and replaces them.

A secret is known by its own form (`secret_formats`) or by what the words around it call it (`secret_names`). This
module reads through JSON's escapes for both, and keeps JSON valid when it redacts.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from byheart.guard import secret_formats, secret_names

_MARKER = "[redacted: {}]"
_KINDS = secret_formats.KINDS | secret_names.KINDS
_ESCAPE = r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])'
_ESCAPED = dict(zip('"\\/bfnrt', '"\\/\b\f\n\r\t', strict=True))
_JSON_SCALAR = r'"(?:[^"\\]++|\\.)*+"|-?[0-9][0-9.eE+-]*+'
_NESTING = 3  # JSON in a string in JSON in a string
_PASSES = 4


class Secret(NamedTuple):
    """Where a secret is. `kind` completes "This looks like ..."."""

    kind: str
    start: int
    end: int


def find(text: str) -> list[Secret]:
    """The secrets in `text`, in order and without overlap."""
    found = _joined(_scan(text, _NESTING))
    return list(_within_scalars(text, found)) if found and _is_json(text) else found


def redact(text: str) -> str:
    """`text` with a marker in the place of each secret. Valid JSON stays valid."""
    # Taking one secret out can uncover another that was glued to it.
    for _ in range(_PASSES):
        found = find(text)
        if not found:
            return text
        text = _replaced(text, found)
    marker = _MARKER.format(found[0].kind)  # a chain of them: more passes would take quadratic time
    return json.dumps(marker) if _is_json(text) else marker


def is_secret_field(name: str, value: object) -> bool:
    """Whether a field of structured data is a secret because of its name, as in {"password": "..."}."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return False
    line = f'"{name}": "'
    return any(secret.end > len(line) for secret in _scan(line + str(value).replace('"', "'") + '"', 0))


def _scan(text: str, nesting: int) -> list[Secret]:
    if nesting and "\\" in text:
        plain, places, shifts = _unescaped(text)
        if places:
            return [
                Secret(kind, start + shifts[bisect_left(places, start)], end + shifts[bisect_left(places, end)])
                for kind, start, end in _scan(plain, nesting - 1)
            ]
    if "[redacted: " in text:  # a marker's own words, such as "password", must not name what follows it
        text = re.sub(r"\[redacted: ([^\[\]]{1,50})\]", lambda m: "\0" * len(m[0]) if m[1] in _KINDS else m[0], text)
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    return [Secret(*found) for rules in (secret_formats, secret_names) for found in rules.scan(text, lowered)]


def _unescaped(text: str) -> tuple[str, list[int], list[int]]:
    """`text` with its escapes read, where they are in the result, and how far the text has shifted before each."""
    places: list[int] = []
    shifts = [0]

    def read(escape: re.Match[str]) -> str:
        places.append(escape.start() - shifts[-1])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
        return _ESCAPED.get(escape[0][1]) or chr(int(escape[0][2:], 16))

    return re.sub(_ESCAPE, read, text), places, shifts


def _joined(found: list[Secret]) -> list[Secret]:
    """Overlapping finds as one. At the same place the earlier rule, which is the more exact, gives the kind."""
    joined: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if joined and secret.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, secret.end))
        else:
            joined.append(secret)
    return joined


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text, parse_int=str)  # int() refuses very long numbers
    except (ValueError, RecursionError):
        return False
    return True


def _within_scalars(text: str, found: list[Secret]) -> Iterator[Secret]:
    """Cuts finds to the insides of JSON's strings and to whole numbers, so that none covers its structure."""
    ends = [secret.end for secret in found]
    for scalar in re.finditer(_JSON_SCALAR, text):
        quoted = scalar[0].startswith('"')
        start, end = scalar.start() + quoted, scalar.end() - quoted
        index = bisect_right(ends, start)
        while start < end and index < len(found) and found[index].start < end:
            kind, first, last = found[index]
            if not quoted:
                yield Secret(kind, start, end)
                break
            yield Secret(kind, max(start, first), min(end, last))
            index += 1


def _replaced(text: str, found: list[Secret]) -> str:
    numbers = {m.start() for m in re.finditer(_JSON_SCALAR, text) if m[0][0] != '"'} if _is_json(text) else set()
    pieces, done = [], 0
    for kind, start, end in found:
        quote = '"' if start in numbers else _inner_quote(text, start, end)
        pieces += [text[done:start], quote, _MARKER.format(kind), quote]
        done = end
    return "".join([*pieces, text[done:]])


def _inner_quote(text: str, start: int, end: int) -> str:
    """The escaped quote that a marker needs in the place of a number, in JSON that is itself inside a string."""
    name_end = text[start:end].isdigit() and re.search(r'(?<!\\)(\\(?:\\\\)*"): ?\Z', text[max(start - 12, 0) : start])
    return name_end[1] if name_end else ""
