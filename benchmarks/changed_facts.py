"""How facts that changed are offered for replacing, and ranked when nobody replaced them. See facts.json."""

import tempfile
from collections import Counter

from recall_cases import FACTS

from byheart import Memory


def outcomes(memory, pair):
    old = memory.remember(pair["old"], at="2025-01-01").note
    saved = memory.remember(pair["new"])
    ids = [hit.id for hit in memory.recall(pair["question"])]
    found_old, found_new = old.id in ids, saved.note.id in ids
    memory.forget(old.id), memory.forget(saved.note.id)
    return {
        "the old one is in saved.similar": old in saved.similar,
        "the new one is returned, before any old one": found_new and old.id not in ids[: ids.index(saved.note.id)],
        "the old one is returned without the new": found_old and not found_new,
    }


if __name__ == "__main__":
    counts = Counter()
    with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
        memory.remember_many({"text": note["text"], "at": "2025-06-01"} for note in FACTS["notes"])
        for pair in FACTS["changed"]:
            counts.update(outcomes(memory, pair))
    for outcome, count in counts.items():
        print(f"{count:2} of {len(FACTS['changed'])}: {outcome}")
