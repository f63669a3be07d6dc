"""The agent loop's own time for a step, in a young session and in an old one: python benchmarks/agent.py

The model is a stand-in that answers at once, so neither an SDK nor a network is counted. Everything else is real: the
store, the embedder, the notes fetched for each message, redaction, a tool call and compaction. Each message takes two
steps, a call to `recall_notes` and an answer.
"""

import argparse
import statistics
import tempfile
import time
from itertools import count

from byheart import Memory
from byheart.agent import Agent, Reply, Usage

TOPICS = ["billing", "search", "login", "export", "shipping", "refunds", "reports", "alerts"]


class Instant:
    name, api = "instant", "anthropic"

    def __init__(self):
        self._ids = count()

    def reply(self, system, messages, tools=(), *, max_tokens=4096, on_text=None):
        number = next(self._ids)
        block = {"type": "text", "text": f"Answer {number}: that service has an owner, and the notes say who it is."}
        if tools and isinstance(messages[-1]["content"], str):
            query = {"query": f"who owns {TOPICS[number % len(TOPICS)]} service {number % 97}"}
            block = {"type": "tool_use", "id": f"call_{number}", "name": "recall_notes", "input": query}
        return Reply([{"role": "assistant", "content": [block]}], Usage(), "done")


def step_times(agent, messages):
    for number in range(messages):
        start = time.perf_counter()
        answer = agent.ask(f"Who looks after {TOPICS[number % len(TOPICS)]} service {number % 97} (ticket {number})?")
        yield 1000 * (time.perf_counter() - start) / answer.steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--context-tokens", type=int, nargs="+", default=[8000, 100_000])
    options = parser.parse_args()
    print("| Context | Messages | Median, ms a step | Mean | 95th percentile |\n|---|---|---|---|---|")
    for tokens in options.context_tokens:
        with tempfile.TemporaryDirectory() as home, Memory(home) as memory:
            memory.remember_many(
                f"Team {n % 31} owns {TOPICS[n % len(TOPICS)]} service {n}." for n in range(options.notes)
            )
            memory.recall("warm up")
            with Agent(Instant(), memory=memory, context_tokens=tokens) as agent:
                times = list(step_times(agent, options.messages))
        tenth = len(times) // 10
        for start in (0, tenth, 5 * tenth, 9 * tenth):
            part = times[start : start + tenth]
            figures = statistics.median(part), statistics.mean(part), statistics.quantiles(part, n=20)[-1]
            print(f"| {tokens:,} | {start + 1:,} to {start + tenth:,} |", *(f"{ms:.1f} |" for ms in figures))


if __name__ == "__main__":
    main()
