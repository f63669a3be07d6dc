"""Time recall among 1,000,000 turns. Their words are natural, but their vectors are SYNTHETIC: random, so that filling
takes minutes and not hours. Queries go through the real model.

Usage: python million.py CASES.jsonl.gz FOLDER     FOLDER is filled if it is missing.
"""

import random
import sys

import numpy as np
import texts
from speed import Race, Worker

from byheart import Memory
from byheart.search.embedders import DEFAULT_MODEL

SIZE = 1_000_000
SESSION = 500


class Synthetic:
    name = DEFAULT_MODEL
    chance = np.random.default_rng(0)

    def embed(self, batch):
        return self.chance.standard_normal((len(batch), 384), np.float32)


def fill(folder, sentences):
    chance = random.Random(0)
    with Memory(folder, embedder=Synthetic()) as memory:
        for session in range(SIZE // SESSION):
            said = (" ".join(chance.sample(sentences, chance.randint(1, 2))) for _ in range(SESSION))
            turns = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(said)]
            memory.record(f"s{session}", turns)


def main(cases, folder):
    corpus = texts.load(cases)
    worker = Worker(sys.executable, "byheart", "turns", folder, "", SIZE)
    if not worker.folder.exists():
        fill(folder, corpus.notes)
    race = Race([worker], corpus.turns, iter(corpus.queries))
    race.interleaved("recall", "search", race.queries, 100)
    race.interleaved("save one", "add", race.items, 100)
    race.cold(3)
    print(race.table())


if __name__ == "__main__":
    main(*sys.argv[1:])
