"""A peer's turns@10 on a file of recall cases. Run it with that peer's Python.

Usage: python peer_recall.py chroma|mem0 CASES.jsonl.gz MODEL_FOLDER
"""

import gzip
import json
import sys
import tempfile
from statistics import mean

from contenders import Chroma, Mem0

PEERS = {
    "chroma": (Chroma, lambda result: result["documents"][0]),
    "mem0": (Mem0, lambda result: [hit["memory"] for hit in result]),
}


def said(turn):
    """Neither peer ranks by who spoke, so the name goes into the text."""
    return f"{turn.get('name', turn['role'])}: {turn['content']}"


def scores(name, case, models):
    peer, texts_of = PEERS[name]
    turns = {(s["id"], at): said(turn) for s in case["sessions"] for at, turn in enumerate(s["turns"])}
    with tempfile.TemporaryDirectory() as folder:
        store = peer("turns", folder, models)
        store.add_many(list(turns.values()))
        for question in case["questions"]:
            if evidence := question.get("turns"):
                found = texts_of(store.search(question["text"]))
                yield mean(turns.get(tuple(place)) in found for place in evidence)


def main(name, cases, models):
    with gzip.open(cases, "rt", encoding="utf-8") as lines:
        found = [score for case in map(json.loads, lines) for score in scores(name, case, models)]
    print(f"turns@10 {100 * mean(found):.1f} over {len(found)} questions")


if __name__ == "__main__":
    main(*sys.argv[1:])
