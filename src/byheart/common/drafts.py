"""Check the arguments that callers give, and say what is wrong with them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar, get_args

from byheart.errors import InvalidInputError
from byheart.records import Origin, Scope, Status

MAX_NOTE = 8_000
MAX_KEYED_NOTE = 100_000
MAX_KEY = 2_000  # bytes, which PostgreSQL can still index
MAX_LABEL = 200
MAX_NAME = 256
MAX_TAGS = 50
MAX_QUERY = 20_000

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_T = TypeVar("_T")


class Draft(NamedTuple):
    """A note that is fit to be stored. Only `guard.notes.draft` makes one."""

    text: str
    project: str  # "" for the user scope
    topic: str | None
    tags: tuple[str, ...]
    replaces: tuple[str, ...]
    pinned: bool
    at: int | None
    expires: int | None
    origin: Origin
    status: Status
    session: str | None
    key: str | None
    not_a_secret: bool


def exact_text(text: str, limit: int) -> str:
    if len(plain(text, "A note")) > limit:
        raise InvalidInputError(f"A note holds at most {limit:,} characters, not {len(text):,}. Split it into several.")
    return text


def key_of(key: str) -> str:
    if not 0 < len(plain(key, "A key").encode()) <= MAX_KEY:
        raise InvalidInputError(f"A key or a path must have 1 to {MAX_KEY:,} bytes. Choose another.")
    return key


def note_text(text: str, limit: int) -> str:
    text = exact_text(text, limit).replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "").strip()
    if not text:
        raise InvalidInputError("A note cannot be empty. Give the text to remember.")
    return text


def topic_of(topic: str | None) -> str | None:
    return None if topic is None else _label(topic, "A topic") or None


def folded(topic: str) -> str:
    return " ".join(topic.split()).casefold()


def tags_of(tags: Iterable[str]) -> tuple[str, ...]:
    labels = tuple(dict.fromkeys(filter(None, (_label(tag, "A tag") for tag in several(tags, "tags")))))
    if len(labels) > MAX_TAGS:
        raise InvalidInputError(f"A note has at most {MAX_TAGS} tags, not {len(labels)}. Drop some.")
    return labels


def project_of(scope: Scope, project: str | None) -> str:
    """The project that a scope stands for while `project` is open."""
    if choice(scope, Scope, "scope") == "user":
        return ""
    if not project:
        raise InvalidInputError(
            "No project is open. Work inside a git repository, name a project, or use the user scope."
        )
    return project


def name_of(name: str, what: str) -> str:
    """The name of a user, a project or a session, kept exactly."""
    if not plain(name, what).strip() or len(name) > MAX_NAME:
        raise InvalidInputError(f"{what} must have 1 to {MAX_NAME} characters, and not only spaces. Give one.")
    return name


def choice(value: _T, allowed: Any, name: str) -> _T:
    if value not in get_args(allowed):
        raise InvalidInputError(f"Unknown {name}. Use one of: {', '.join(get_args(allowed))}.")
    return value


def count_of(value: int, name: str) -> int:
    if not isinstance(value, int) or value < 0:
        raise InvalidInputError(f"{name} must be a whole number, 0 or more.")
    return min(value, 2**31)


def several(values: str | Iterable[str] | None, name: str) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str):
        return (values,)
    if not isinstance(values, Iterable):
        raise InvalidInputError(f"{name} must be a string or a list of strings.")
    return tuple(dict.fromkeys(plain(value, f"Each of {name}") for value in values))


def plain(text: str, what: str) -> str:
    if not isinstance(text, str):
        raise InvalidInputError(f"{what} must be a string, not {type(text).__name__}.")
    if _NOT_TEXT.search(text):
        raise InvalidInputError(f"{what} holds a NUL or a broken character. Pass it as UTF-8 text.")
    return text


def query_of(query: str) -> str:
    return plain(repaired(query[:MAX_QUERY]) if isinstance(query, str) else query, "A query")


def repaired(text: str) -> str:
    """For text that nobody can be asked to correct, such as a tool's output or a query."""
    return _NOT_TEXT.sub("\ufffd", text)


def _label(text: str, what: str) -> str:
    label = " ".join(plain(text, what).replace("\ufeff", "").split())
    if len(label) > MAX_LABEL:
        raise InvalidInputError(f"{what} holds at most {MAX_LABEL} characters, not {len(label):,}. Shorten it.")
    return label
