"""The cases that the ranker is fitted on, each as an index with its questions."""

import gzip
import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from byheart.common.entries import Entry, Filter, Source
from byheart.common.terms import encode_terms
from byheart.search.embedders import OnnxEmbedder
from byheart.search.index import Index
from byheart.search.query import Query
from byheart.search.vectors import encode_vectors

FILES = ("locomo", "longmemeval", "devmembench", "prefeval", "notes", "mixed")
FACTS = json.loads(Path(__file__).with_name("facts.json").read_text(encoding="utf-8"))
NOW = 1_800_000_000_000_000

Case = dict[str, Any]


class Question(NamedTuple):
    index: Index
    store: int  # which of its data set's stores it is asked of
    query: Query
    filter: Filter
    notes: set[int]  # the evidence, by seq
    turns: set[int]
    sessions: set[str]
    session_of: dict[int, str]


class CachedEmbedder(OnnxEmbedder):
    """Keeps vectors in a file, as LongMemEval takes many minutes to embed."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._known: dict[str, np.ndarray] = {}
        if path.exists():
            with np.load(path) as saved:
                self._known = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
        self._saved = len(self._known)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        keys = [hashlib.sha256(text.encode()).hexdigest()[:20] for text in texts]
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}:
            self._known.update(zip(missing, super().embed(list(missing.values())), strict=True))
        return np.array([self._known[key] for key in keys])

    def save(self) -> None:
        if len(self._known) > self._saved:
            with self._path.open("wb") as file:
                np.savez(file, keys=list(self._known), vectors=list(self._known.values()))


def read_cases(folder: Path) -> dict[str, list[Case]]:
    """The files, the facts beside this script, and those facts in one store with a conversation of each kind."""
    cases = {}
    for name in FILES:
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            cases[name] = [json.loads(line) for line in lines]
    asked = [{"text": note["question"], "notes": [i]} for i, note in enumerate(FACTS["notes"])]
    notes = [note["text"] for note in FACTS["notes"]]
    cases["facts"] = [{"notes": notes, "questions": asked + [{"text": text} for text in FACTS["off_topic"]]}]
    cases["facts mixed"] = [
        case | {"notes": notes, "questions": case["questions"] + asked}
        for case in (cases["locomo"][0], cases["devmembench"][0])
    ]
    return cases


def questions(case: Case, store: int, embedder: OnnxEmbedder) -> Iterator[Question]:
    sources = [Source("note", text) for text in case.get("notes", [])]
    facts: list[dict[str, Any]] = [{"at": i} for i in range(len(sources))]
    for session in case.get("sessions", []):
        for position, turn in enumerate(session["turns"]):
            name, at = turn.get("name", ""), _microseconds(session["at"])
            sources.append(Source("turn", turn["content"], name))
            facts.append({"at": at, "session": session["id"], "position": position, "role": turn["role"], "name": name})
    rows = enumerate(zip(sources, encode_vectors(embedder, sources), facts, strict=True))
    entries = [Entry(seq, source.kind, encode_terms(source), vectors, **fact) for seq, (source, vectors, fact) in rows]
    index = Index()
    index.add(entries)
    seq_of = {(entry.session, entry.position): entry.seq for entry in entries}
    session_of = {entry.seq: entry.session for entry in entries}
    for asked in case["questions"]:
        query = Query(asked["text"], embedder)
        query.embed()
        filter = Filter(NOW, as_of=_microseconds(asked["as_of"]) if "as_of" in asked else None)
        turns = {seq_of.get(tuple(turn), -1) for turn in asked.get("turns", [])}
        notes, sessions = set(asked.get("notes", [])), set(asked.get("sessions", []))
        yield Question(index, store, query, filter, notes, turns, sessions, session_of)


def _microseconds(time: str) -> int:
    return int(datetime.fromisoformat(time).timestamp() * 1e6)
