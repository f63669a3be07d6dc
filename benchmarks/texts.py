"""Distinct, natural texts to time with, cut from the conversations in a file of recall cases."""

import gzip
import json
import random
import re
from itertools import islice
from typing import NamedTuple


class Texts(NamedTuple):
    notes: list[str]  # one sentence each
    turns: list[str]  # one to three sentences
    queries: list[str]  # questions, none of them among the notes


def load(path, seed=0):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        turns = [turn["content"] for case in map(json.loads, lines) for s in case["sessions"] for turn in s["turns"]]
    found = (" ".join(found.split()) for turn in turns for found in re.findall(r"[A-Z][^.!?\n]{24,160}[.!?]", turn))
    sentences = list(dict.fromkeys(found))
    chance = random.Random(seed)
    notes = [sentence for sentence in sentences if not sentence.endswith("?")]
    queries = [sentence for sentence in sentences if sentence.endswith("?") and len(sentence) <= 90]
    runs = [" ".join(notes[at : at + chance.randint(1, 3)]) for at in range(len(notes))]
    chance.shuffle(notes)
    chance.shuffle(queries)
    return Texts(notes, runs, queries)


def take(iterator, count):
    taken = list(islice(iterator, count))
    if len(taken) < count:
        raise SystemExit("The file has too few distinct sentences. Use a larger file or a smaller store.")
    return taken
