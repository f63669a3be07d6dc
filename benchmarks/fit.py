"""Fit the ranker's weights, cross-validate them, and measure what each feature is worth.

Usage: python benchmarks/fit.py FOLDER --cache vectors.npz [--validate] [--ablate]
FOLDER holds the files of cases that docs/benchmarks.md describes.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
from recall_cases import CachedEmbedder, Question, questions, read_cases

from byheart.search.evidence import Candidates
from byheart.search.ranker import WEIGHTS, matching, rank

# How much each data set counts, whatever its number of questions
IMPORTANCE = {
    "locomo": 1.0,
    "longmemeval": 0.8,
    "devmembench": 0.3,
    "prefeval": 0.5,
    "notes": 0.2,
    "facts": 0.3,
    "mixed": 0.2,
    "facts mixed": 0.2,
}
PLACES = 5  # the loss cares little about the order within about this many places
PENALTY = 1e-3
STEPS = 60
FOLDS = 5
NAMES = list(WEIGHTS)

Weights = dict[str, float]


class Example(NamedTuple):
    data_set: str
    question: Question
    first_page: list[Candidates]  # at a limit of 10
    long_page: list[Candidates]  # at a limit of 100, for questions about sessions
    features: np.ndarray
    targets: list[np.ndarray]  # each marks candidates of which one should rank high


def example(data_set: str, question: Question) -> Example:
    first_page = question.index.candidates(question.query, question.filter, 10)
    long_page = question.index.candidates(question.query, question.filter, 100) if question.sessions else []
    seqs = np.concatenate([found.shelf.table["seq"][found.rows] for found in first_page])
    columns = [[found.features.get(name, np.zeros(len(found.rows))) for name in NAMES] for found in first_page]
    sessions = np.array([question.session_of[seq] for seq in seqs])
    targets = [seqs == seq for seq in question.notes | question.turns] + [sessions == s for s in question.sessions]
    features = np.hstack(columns).T.astype(np.float32)
    return Example(data_set, question, first_page, long_page, features, [t for t in targets if t.any()])


def urgency(e: Example) -> int:
    """Among turns, a note must reach the first five hits, where a turn has ten."""
    return 4 if e.question.notes and "mixed" in e.data_set else 1


class Loss:
    """For each target, log(1 + the softmax mass of the wrong candidates / (PLACES * the target's mass))."""

    def __init__(self, examples: list[Example]) -> None:
        examples = [e for e in examples if e.targets]
        sizes = {name: sum(e.data_set == name for e in examples) for name in IMPORTANCE}
        self.features = np.concatenate([e.features for e in examples])
        self.owner = np.arange(len(examples)).repeat([len(e.features) for e in examples])
        self.wrong = np.concatenate([~np.any(e.targets, axis=0) for e in examples])
        starts = self.owner.searchsorted(np.arange(len(examples)))
        targets = [(i, starts[i] + t.nonzero()[0]) for i, e in enumerate(examples) for t in e.targets]
        self.asker = np.array([i for i, _ in targets])
        self.members = np.concatenate([members for _, members in targets])
        self.target = np.arange(len(targets)).repeat([len(members) for _, members in targets])
        shares = [IMPORTANCE[e.data_set] / sizes[e.data_set] / len(e.targets) * urgency(e) for e in examples]
        self.share = np.array(shares)[self.asker]

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        mass = np.exp((self.features @ weights.astype(np.float32)).astype(float))
        wrong = np.bincount(self.owner, mass * self.wrong)[self.asker] / PLACES
        right = np.bincount(self.target, mass[self.members])
        pull = self.share / (wrong + right)
        slope = self.wrong * np.bincount(self.asker, pull / PLACES)[self.owner]
        slope -= np.bincount(self.members, (pull * wrong / right)[self.target], len(mass))
        value = self.share @ np.log1p(wrong / right) + PENALTY * weights @ weights / 2
        return value, (slope * mass).astype(np.float32) @ self.features + PENALTY * weights


def fit(loss: Loss, without: str = "") -> Weights:
    """Minimise by BFGS, and round."""
    free = np.array([name != without for name in NAMES])
    curvature = np.cov(loss.features[::20] * free, rowvar=False) + PENALTY * np.eye(len(NAMES))
    weights, inverse = np.zeros(len(NAMES)), np.linalg.inv(curvature) * free
    slope = loss(weights)[1] * free
    for _ in range(STEPS):
        step = -inverse @ slope
        step /= max(1, np.linalg.norm(step))  # the loss is smooth enough that short steps need no line search
        change = loss(weights + step)[1] * free - slope
        weights, slope = weights + step, slope + change
        if np.abs(step).max() < 0.005:
            break
        if step @ change > 0:
            turn = np.eye(len(NAMES)) - np.outer(step, change) / (step @ change)
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
    return {name: round(float(weight), 1) for name, weight in zip(NAMES, weights, strict=True)}


def score(examples: list[Example], weights_for: Callable[[Example], Weights]) -> dict[str, float]:
    scores = defaultdict(list)
    for e in examples:
        asked, weights = e.question, weights_for(e)
        seqs = [match.seq for match in rank([(found, matching(found)) for found in e.first_page], 10, weights)]
        if asked.notes:
            scores[f"{e.data_set} notes@5"].append(len(asked.notes.intersection(seqs[:5])) / len(asked.notes))
        if asked.turns:
            scores[f"{e.data_set} turns@10"].append(len(asked.turns.intersection(seqs)) / len(asked.turns))
        if asked.sessions:
            matches = rank([(found, matching(found)) for found in e.long_page], 100, weights)
            sessions = list(dict.fromkeys(asked.session_of[match.seq] for match in matches))
            scores[f"{e.data_set} sessions@5"].append(asked.sessions <= set(sessions[:5]))
    return {metric: round(100 * mean(values), 1) for metric, values in scores.items()}


def held_out(examples: list[Example], group: Callable[[Example], object]) -> dict[str, float]:
    """Score each group with weights that were fitted on the others."""
    fitted = {key: fit(Loss([e for e in examples if group(e) != key])) for key in set(map(group, examples))}
    return score(examples, lambda e: fitted[group(e)])


def print_table(rows: dict[str, dict[str, float]]) -> None:
    metrics = list(next(iter(rows.values())))
    print("| |", " | ".join(metrics), "|\n|---|" + "---|" * len(metrics))
    for name, row in rows.items():
        print(f"| {name} |", " | ".join(f"{row[metric]:.1f}" for metric in metrics), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="a file to keep vectors in between runs")
    parser.add_argument(
        "--validate", action="store_true", help="also score on stores and data sets left out of the fit"
    )
    parser.add_argument("--ablate", action="store_true", help="also fit again without each feature")
    options = parser.parse_args()
    embedder = CachedEmbedder(options.cache)
    examples = [
        example(data_set, question)
        for data_set, cases in read_cases(options.folder).items()
        for store, case in enumerate(cases)
        for question in questions(case, store, embedder)
    ]
    embedder.save()
    loss = Loss(examples)
    fitted = fit(loss)
    print("WEIGHTS =", json.dumps(fitted, indent=4))
    rows = {"shipped": score(examples, lambda _: WEIGHTS), "fitted": score(examples, lambda _: fitted)}
    if options.validate:
        # The mixed stores repeat the others' questions, so they would leak into every fold.
        unmixed = [e for e in examples if "mixed" not in e.data_set]
        print_table(
            {
                "store left out": held_out(unmixed, lambda e: e.question.store % FOLDS),
                "data set left out": held_out(unmixed, lambda e: e.data_set),
            }
        )
    for name in NAMES if options.ablate else ():
        weights = fit(loss, without=name)
        rows[f"without {name}"] = score(examples, lambda _, weights=weights: weights)
    print_table(rows)


if __name__ == "__main__":
    main()
