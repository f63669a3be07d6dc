"""Time byheart beside tuned Chroma, mem0 and the bare model, interleaved in one run. Linux only.

Each peer needs an environment of its own: see docs/benchmarks.md.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import chart
import texts
from texts import take

HERE = Path(__file__).parent
BLOCK = 20  # calls in a row, before the next contender has its turn


class Worker:
    def __init__(self, python, name, kind, folder, models, size, label=None):
        self.name, self.size, self.label, self.folder = name, size, label or name, Path(folder)
        self.command = [python, HERE / "contenders.py", name, kind, folder, models]
        self.process, self.peak = None, 0

    def ask(self, action, arguments):
        self.process = self.process or subprocess.Popen(self.command, stdin=PIPE, stdout=PIPE, text=True)
        print(json.dumps([action, arguments]), file=self.process.stdin, flush=True)
        seconds, self.peak = json.loads(self.process.stdout.readline())
        return seconds

    def twin(self):
        """Another process on the same store."""
        return Worker(self.command[0], *self.command[2:], self.size)

    def stop(self):
        if self.process:
            self.process.communicate()
        self.process = None

    def cold(self, query):
        """Seconds from starting a process to its first line of output. For byheart that is the real command."""
        command = [*self.command, query]
        if self.name == "byheart":
            command = [Path(sys.executable).with_name("byheart"), "recall", "--home", self.folder, "--", query]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=PIPE, cwd=HERE) as process:
            process.stdout.readline()
            seconds = time.perf_counter() - started
            process.stdout.read()
        assert process.returncode == 0
        return seconds


class Race:
    def __init__(self, workers, items, queries):
        self.workers, self.items, self.queries = workers, iter(items), queries
        self.byheart = next(worker for worker in workers if worker.name == "byheart")
        self.figures = defaultdict(dict)

    def note(self, measure, worker, seconds, how=statistics.median):
        self.figures[f"{measure}, ms"][worker.label] = 1000 * how(seconds)

    def fill(self):
        seconds, empty = defaultdict(list), [worker for worker in self.workers if not worker.folder.exists()]
        for done in range(0, max((worker.size for worker in empty), default=0), 1000):
            batch = take(self.items, 1000)
            for worker in empty:
                if done < worker.size:
                    seconds[worker] += [worker.ask("add_many", [batch])[0] / 1000]
        for worker in empty:
            self.note("bulk, per item", worker, seconds[worker], statistics.mean)
            worker.stop()

    def interleaved(self, measure, action, source, calls):
        seconds = defaultdict(list)
        for turn in range(calls // BLOCK + 1):
            block = take(source, BLOCK)
            for worker in self.workers:
                time.sleep(0.1)  # the last contender's threads may still be spinning
                seconds[worker] += worker.ask(action, block)[: BLOCK * bool(turn)]  # the first block warms up
        for worker in self.workers:
            self.note(f"{measure}, p50", worker, seconds[worker])
            self.note(f"{measure}, p95", worker, seconds[worker], lambda s: statistics.quantiles(s, n=20)[-1])

    def cold(self, runs=7):
        for worker in self.workers:
            self.figures["peak memory, MB"][worker.label] = worker.peak
            worker.stop()
        seconds = defaultdict(list)
        for query in take(self.queries, runs):
            for worker in self.workers:
                seconds[worker].append(worker.cold(query))
        for worker in self.workers:
            self.note("cold recall", worker, seconds[worker])

    def disturbed(self):
        """What only byheart has to cope with: other writers, and a person with an editor."""
        worker, seconds = self.byheart, defaultdict(list)
        other = worker.twin()
        path = worker.folder / "default" / "user.md"
        for text in take(self.items, 40):
            seconds["recall, undisturbed"] += worker.ask("search", take(self.queries, 1))
            other.ask("add", [text])
            seconds["recall after another process's write"] += worker.ask("search", take(self.queries, 1))
            seconds["open a second Memory"] += worker.ask("reopen", [None])
        other.stop()
        for text in take(self.items, 15) if path.exists() else ():
            path.write_text(path.read_text().replace("\n- ", f"\n- {text}\n- ", 1))
            seconds["recall after a hand edit"] += worker.ask("search", take(self.queries, 1))
        if path.exists():
            source = worker.folder / "import.md"
            source.write_text("".join(f"- {text}\n" for text in take(self.items, 2000)))
            seconds["import, per item"] = [worker.ask("import_file", [str(source)])[0] / 2000]
        for measure, found in seconds.items():
            self.note(measure, worker, found)

    def crowded(self, calls=200):
        """Recalls a second, from one process and then from eight at once."""
        for size in (1, 8):
            crowd = [self.byheart.twin() for _ in range(size)]
            for worker in crowd:
                worker.ask("search", take(self.queries, 2))
            blocks, started = [take(self.queries, calls) for _ in crowd], time.perf_counter()
            with ThreadPoolExecutor(size) as pool:
                list(pool.map(lambda worker, block: worker.ask("search", block), crowd, blocks))
            rate = size * calls / (time.perf_counter() - started)
            self.figures[f"recalls a second, {size} process{'es' * (size > 1)}"][self.byheart.label] = rate
            for worker in crowd:
                worker.stop()

    def table(self):
        labels = [worker.label for worker in self.workers]
        lines = [["", *labels, *[f"{label} ÷ chroma" for label in labels if "byheart" in label]]]
        lines.append(["---"] * len(lines[0]))
        for measure, row in self.figures.items():
            ratios = [
                f"{row[name] / row['chroma']:.2f}" if {name, "chroma"} <= row.keys() else ""
                for name in labels
                if "byheart" in name
            ]
            lines.append([measure, *(figure(row.get(name)) for name in labels), *ratios])
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def figure(value):
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    from huggingface_hub import snapshot_download

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="a .jsonl.gz file of recall cases to cut texts from, such as LongMemEval's")
    parser.add_argument("--chroma", required=True, metavar="PYTHON")
    parser.add_argument("--mem0", metavar="PYTHON")
    parser.add_argument("--kind", choices=["notes", "turns"], default="notes")
    parser.add_argument("--size", type=int, default=10_000)
    parser.add_argument("--large", type=int, help="also time byheart at this size")
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("--keep", metavar="FOLDER", help="keep the stores here, and fill only those that are missing")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    wanted = ["tokenizer.json", "onnx/model.onnx", "onnx/model_quantized.onnx"]
    models = snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=wanted)
    corpus = texts.load(options.cases)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(options.keep or scratch).absolute() / options.kind
        field = [(sys.executable, "byheart", options.size, None), (options.chroma, "chroma", options.size, None)]
        field += [(options.mem0, "mem0", options.size, None)] if options.mem0 else []
        field += [(sys.executable, "bare", options.size, "bare model")]
        field += [(sys.executable, "byheart", options.large, f"byheart at {options.large:,}")] if options.large else []
        workers = [
            Worker(py, name, options.kind, root / f"{name}{size}", models, size, label)
            for py, name, size, label in field
        ]
        items = getattr(corpus, options.kind)
        race = Race(workers, items, iter(corpus.queries))
        race.fill()
        spare = items[max(worker.size for worker in workers) :]
        race.items = iter(random.sample(spare, len(spare)))  # differently each time, for the sake of kept stores
        race.interleaved("recall", "search", race.queries, options.calls)
        race.interleaved("save one", "add", race.items, options.calls)
        race.cold()
        race.disturbed()
        race.byheart.stop()
        race.crowded()
    print(race.table())
    if options.chart:
        title = f"{options.size:,} {options.kind}, embedding included. Shorter is better."
        options.chart.write_text(chart.svg(title, race.figures, figure), encoding="utf-8")


if __name__ == "__main__":
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    main()
