"""The knowledge graph of the reference MCP memory server: JSON Lines, or one object of entities and relations."""

from collections.abc import Iterable, Iterator
from typing import Any

from byheart.common.drafts import MAX_LABEL
from byheart.common.items import Fact, Item, Skipped
from byheart.formats.found import Again, dict_of, list_of, text_of, time_of
from byheart.formats.pieces import pieces
from byheart.formats.source import Source


def read(source: Source) -> Iterable[Item] | None:
    if any(_is_entity(row) or _is_relation(row) for row in source.first_rows()):
        return Again(lambda: (item for number, row in source.json_lines() for item in _row(row, f"line {number}")))
    graph = {"rows": source.json} if isinstance(source.json, list) else dict_of(source.json)
    rows = [
        (dict_of(row), f"{key}, item {number}")
        for key in ("entities", "relations", "rows")
        for number, row in enumerate(list_of(graph.get(key)), 1)
    ]
    if not any(_is_entity(row) or _is_relation(row) for row, _ in rows):
        return None
    return [item for row, where in rows for item in _row(row, where)]


def relation(start: str, kind: str, end: str, where: str) -> Fact:
    """As a sentence: "Ann works at Acme"."""
    return Fact(f"{start} {_in_words(kind)} {end}", where, start[:MAX_LABEL])


def _is_entity(row: dict[str, Any]) -> bool:
    return bool(text_of(row.get("name")).strip()) and ("observations" in row or "entityType" in row)


def _is_relation(row: dict[str, Any]) -> bool:
    return all(text_of(row.get(key)).strip() for key in ("from", "relationType", "to"))


def _row(value: Any, where: str) -> Iterator[Item]:
    row = dict_of(value)
    at = time_of(row.get("createdAt"))  # which forks of the server add
    if _is_entity(row):
        yield from (item._replace(at=at) if isinstance(item, Fact) else item for item in _entity(row, where))
    elif _is_relation(row):
        yield relation(row["from"], row["relationType"], row["to"], where)._replace(at=at)
    else:
        yield Skipped(where, "It is neither an entity with a name nor a relation with from, to and relationType.")


def _entity(row: dict[str, Any], where: str) -> Iterator[Item]:
    """An observation is often a fragment, such as "Current version is 2.5", so each note names its entity."""
    name, kind = row["name"].strip(), _in_words(text_of(row.get("entityType")))
    subject, observations = f"{name} ({kind})" if kind else name, list_of(row.get("observations"))
    if not observations:
        yield Fact(subject, where, name[:MAX_LABEL])
    for number, observation in enumerate(observations, 1):
        place = f"{where}, observation {number}"
        if text := text_of(observation).strip():
            whole = list(pieces(f"{subject}: {text}"))
            parts = whole if len(whole) == 1 else pieces(f"{subject}:\n{text}")
            yield from (Fact(part, place, name[:MAX_LABEL]) for part in parts)
        else:
            yield Skipped(place, "It is empty, or not text.")


def _in_words(label: str) -> str:
    return " ".join((label.lower() if label.isupper() else label).replace("_", " ").split())
