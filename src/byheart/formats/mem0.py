"""What mem0's `get_all` returns, saved as JSON: {"results": [...]}, or the bare list."""

from collections.abc import Iterator
from typing import Any

from byheart.common.drafts import MAX_LABEL, MAX_TAGS
from byheart.common.items import Fact, Item, Skipped
from byheart.formats import mcp_graph
from byheart.formats.found import Found, Owned, dict_of, list_of, text_of, time_of
from byheart.formats.pieces import pieces
from byheart.formats.source import Source

_NOBODY = "none"


def read(source: Source) -> list[Found] | None:
    data = {"results": source.json} if isinstance(source.json, list) else dict_of(source.json)
    rows = [dict_of(row) for row in list_of(data.get("results"))]
    if not any("memory" in row for row in rows):
        return None
    owners = {_owner(row) for row in rows if "memory" in row}
    found: list[Found] = []
    for number, row in enumerate(rows, 1):
        items = _memory(row, f"result {number}")
        found += (Owned(_owner(row), item) if "memory" in row and owners != {_NOBODY} else item for item in items)
    for number, edge in enumerate(map(dict_of, list_of(data.get("relations"))), 1):
        where = f"relation {number}"
        found.append(_relation(edge, where) if len(owners) == 1 else Skipped(where, "It does not say whose it is."))
    if data.get("next"):
        found.append(Skipped("next", "This is one page of several. Save and import the other pages too."))
    return found


def _owner(row: dict[str, Any]) -> str:
    for key, prefix in (("user_id", ""), ("agent_id", "agent:")):
        if row.get(key) not in (None, ""):
            return f"{prefix}{row[key]}"
    return _NOBODY


def _memory(row: dict[str, Any], where: str) -> Iterator[Item]:
    text, at = text_of(row.get("memory")), time_of(row.get("created_at"))
    if not text.strip():
        yield Skipped(where, "Its memory is empty, or not text.")
    elif row.get("created_at") and not at:
        yield Skipped(where, "Its created_at is not a time. Write it like 2026-03-01T14:30.")
    else:
        metadata = dict(dict_of(row.get("metadata")))
        topic, *tags = [*filter(text_of, [metadata.pop("category", None), *list_of(row.get("categories"))])] or [None]
        tags += [f"{key}:{value}" for key, value in metadata.items() if isinstance(value, str | int | float)]
        tags = [tag for tag in tags if len(tag) <= MAX_LABEL][:MAX_TAGS]
        expires = text_of(row.get("expiration_date")) or None
        yield from (Fact(piece, where, topic, tags, at, expires=expires) for piece in pieces(text))


def _relation(edge: dict[str, Any], where: str) -> Item:
    start, kind, end = map(text_of, (edge.get("source"), edge.get("relationship"), edge.get("target")))
    if start and kind and end:
        return mcp_graph.relation(start, kind, end, where)
    return Skipped(where, "It lacks a source, a relationship or a target.")
