"""How a LangGraph item is written as a keyed note, and how filters and namespace patterns match it."""

import json
import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from byheart.errors import InvalidInputError
from byheart.guard import notes as guard

_ROOT = "langgraph:"
_ESCAPE = re.compile(r"\\(?:u00[01][0-9a-f]|.)")
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def prefix_of(namespace: Sequence[str]) -> str:
    return _ROOT + "".join(f"{label}." for label in namespace)


def key_of(namespace: Sequence[str], key: str) -> str:
    """No label is empty or holds a period, so the first two in a row end the namespace."""
    if not namespace:
        raise InvalidInputError("An item needs a namespace. Give at least one label.")
    return f"{prefix_of(namespace)}.{key}"


def place_of(key: str) -> tuple[tuple[str, ...], str]:
    namespace, _, name = key.removeprefix(_ROOT).partition("..")
    return tuple(namespace.split(".")), name


def text_of(value: Mapping[str, Any]) -> str:
    """JSON with its line breaks and tabs as they are, so that search, the screens and people see the real words."""
    try:
        text = json.dumps(dict(value), ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidInputError(
            "An item's value must be a dict of strings, numbers, booleans, None, lists and dicts. Convert it first."
        ) from None
    text = _ESCAPE.sub(lambda found: _unescaped(found[0]), text)
    if '\\"' in text:  # which would hide `password = "..."` from the screen
        guard.refuse_secrets("The item", text.replace('\\"', '"'))
    return text


def _unescaped(escape: str) -> str:
    return escape if escape in ('\\"', "\\\\", "\\u0000") else str(json.loads(f'"{escape}"'))


def value_of(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text, strict=False), dict):
            return value
    return {"text": text}  # a person has edited it into prose


def fits(value: Mapping[str, Any], filter: Mapping[str, Any]) -> bool:
    return all(_fits(value.get(field), wanted) for field, wanted in filter.items())


def _fits(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(field.startswith("$") for field in wanted):
            return all(_compares(value, name, bound) for name, bound in wanted.items())
        return isinstance(value, dict) and fits(value, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_fits, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, bound: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == bound) == (name == "$eq")
    if name not in _ORDERS:
        raise InvalidInputError(f"Unknown operator in a filter. Use one of: $eq, $ne, {', '.join(_ORDERS)}.")
    with suppress(TypeError, ValueError):
        return bool(_ORDERS[name](float(value), float(bound)))
    return isinstance(value, str) and isinstance(bound, str) and bool(_ORDERS[name](value, bound))  # such as dates


def lies_at(namespace: Sequence[str], end: str, path: Sequence[str]) -> bool:
    """Whether the namespace has this "prefix" or "suffix", in which "*" stands for any label."""
    labels = namespace if end == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(want in ("*", label) for want, label in zip(path, labels, strict=False))
