"""byheart's own export: a header, one project, note, session or turn a line, and a line that marks the end."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from byheart.common import times
from byheart.common.items import Conversation, Item, Project, Skipped
from byheart.errors import InvalidInputError
from byheart.formats.found import Again
from byheart.formats.source import Source
from byheart.memory import Memory
from byheart.records import Note, Session, Turn

VERSION = 1

_HEADER = re.compile(r'\{[^\n]*"type"\s*:\s*"byheart-export"')
_TURNS = 500  # held at once; a longer session is read in parts

_NONE = type(None)
_DERIVED = object  # there for other readers: an import works it out again, so anything will do
_SHAPES: dict[str, dict[str, type | tuple[type, ...]]] = {
    "project": {"name": str, "keys": list},
    "note": {
        "id": str, "text": str, "scope": str, "topic": (str, _NONE), "tags": list, "origin": str, "status": str,
        "pinned": bool, "at": str, "expires": (str, _NONE), "session": (str, _NONE), "project": (str, _NONE),
        "ended": (str, _NONE), "replaced_by": (str, _NONE), "key": (str, _NONE), "not_a_secret": bool,
    },
    "session": {
        "id": str, "project": (str, _NONE), "title": str, "started": str, "updated": str, "turns": _DERIVED,
        "outside": bool, "altered": bool, "trusted": list,
    },
    "turn": {
        "id": str, "session": str, "position": _DERIVED, "role": _DERIVED, "name": (str, _NONE), "origin": str,
        "at": str, "message": dict,
    },
}  # fmt: skip
_TIMES = ("at", "expires", "ended", "started", "updated")


def export_jsonl(memory: Memory) -> Iterator[str]:
    """The lines of a lossless copy of every project, note and session of the user."""
    yield _line({"type": "byheart-export", "version": VERSION})
    for record in memory.dump():
        if isinstance(record, Conversation):
            yield _written("session", record.session)
            yield from (_written("turn", turn) for turn in record.turns)
        else:
            yield _written("project" if isinstance(record, Project) else "note", record)
    yield _line({"type": "end"})


def _written(kind: str, record: object) -> str:
    return _line({"type": kind} | {name: getattr(record, name) for name in _SHAPES[kind]})


def _line(value: dict[str, Any]) -> str:
    text = json.dumps(value, ensure_ascii=False, default=datetime.isoformat)
    # JSON allows these as they are, but other tools end a line at them, and terminals obey some.
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def read(source: Source) -> Iterable[Item] | None:
    if not _HEADER.match(source.head):
        return None
    return Again(lambda: _items(source))


def _check_version(source: Source, version: Any) -> None:
    if not isinstance(version, int | float):
        raise InvalidInputError(f"{source.path} has no version number in its header. Export it again.")
    if version > VERSION:
        raise InvalidInputError(
            f"{source.path} is in a newer export format than this byheart reads ({VERSION}). Upgrade byheart."
        )


def _items(source: Source) -> Iterator[Item]:
    session: Session | None = None
    turns: list[Turn] = []
    for item in _records(source):
        if session and turns and (not isinstance(item, Turn) or len(turns) == _TURNS):
            yield Conversation(session, turns)
            turns = []
        if isinstance(item, Session):
            session = item
        elif not isinstance(item, Turn):
            yield item
        else:
            turns.append(item)
    if session and turns:
        yield Conversation(session, turns)


def _records(source: Source) -> Iterator[Project | Note | Session | Turn | Skipped]:
    number, kind, session = 0, None, None
    for number, value in source.json_lines():
        if (kind := _kind(value)) == "byheart-export":
            _check_version(source, value.get("version"))
        if kind in ("byheart-export", "end"):
            continue
        try:
            record = _record(kind, value)
            session = record.id if isinstance(record, Session) else session
            if isinstance(record, Turn) and record.session != session:
                raise InvalidInputError("This turn does not follow its session's line. Export the file again.")
        except InvalidInputError as error:
            yield Skipped(f"line {number}", str(error))
        else:
            yield record
    if kind != "end":
        yield Skipped(f"after line {number}", "The export has no last line, so it may be cut short. Export again.")


def _kind(value: Any) -> str | None:
    return value["type"] if isinstance(value, dict) and isinstance(value.get("type"), str) else None


def _record(kind: str | None, value: Any) -> Project | Note | Session | Turn:
    if kind not in _SHAPES:
        raise InvalidInputError("It is not a project, note, session or turn.")
    found = {name: value.get(name) for name in _SHAPES[kind]}
    for name, shape in _SHAPES[kind].items():
        if not isinstance(found[name], shape):
            raise InvalidInputError(f"Its {name} is missing or of the wrong type. Correct it, or export again.")
        if name in _TIMES:
            found[name] = times.moment(times.micros(found[name], name))
    if kind == "turn":
        return Turn(**found, text="")  # the text is worked out from the message when it is stored
    if kind == "note":
        if found["scope"] != ("project" if found["project"] else "user"):
            raise InvalidInputError("Its scope and its project disagree. Correct one of them.")
        return Note(**found)
    if kind == "project":
        return Project(**found)
    return Session(trusted=tuple(found.pop("trusted")), **found)
