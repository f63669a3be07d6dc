"""The JSON that hand-built agents keep: {topic: [notes]} and {"facts": [notes], "context": "..."}."""

from collections.abc import Iterator
from typing import Any

from byheart.common.items import Fact, Item, Skipped
from byheart.formats.pieces import pieces
from byheart.formats.repeats import Repeats
from byheart.formats.source import Source


def read_facts(source: Source) -> list[Item] | None:
    data = {"facts": source.json} if isinstance(source.json, list) else source.json
    if not isinstance(data, dict) or not isinstance(data.get("facts"), list):
        return None
    if not _holds_notes(data["facts"]) and "context" not in data:
        return None
    items: list[Item] = []
    for number, (key, value) in enumerate(data.items(), 1):
        if key == "context" and isinstance(value, str):  # a running summary, which may be empty or very long
            items += [Fact(piece, "context", "context") for piece in pieces(value) if piece.strip()]
        elif key in ("facts", "context"):
            items += _notes(value, key, None if key == "facts" else key)
        elif isinstance(value, list):
            items += _notes(value, f"key {number}", key)
        else:
            items.append(Skipped(f"key {number}", "It is neither facts, context nor a list of notes."))
    return items


def read_topics(source: Source) -> list[Item] | None:
    data = source.json
    if not isinstance(data, dict) or 2 * sum(map(_holds_notes, data.values())) < len(data):
        return None
    if any(data.values()) and not any(value and _holds_notes(value) for value in data.values()):
        return None
    items = (item for number, topic in enumerate(data, 1) for item in _notes(data[topic], f"topic {number}", topic))
    repeats = Repeats()
    return [
        item._replace(text=repeats.told_apart(item.text, item.topic)) if isinstance(item, Fact) else item
        for item in items
    ]


def _holds_notes(value: Any) -> bool:
    return isinstance(value, list) and (not value or any(isinstance(entry, str) for entry in value))


def _notes(value: Any, where: str, topic: str | None) -> Iterator[Item]:
    """Places are given by number, because a key may hold anything, even a secret."""
    for number, entry in enumerate(value if isinstance(value, list) else [value], 1):
        place = f"{where}, item {number}"
        yield Fact(entry, place, topic) if isinstance(entry, str) else Skipped(place, "It is not text. Quote it.")
