"""How often the secret and steering screens are right, and what they cost.

    python benchmarks/guard.py FOLDER...

A folder holds real text with no secret in it: Markdown files, such as projects' AGENTS.md, or conversations as
*.jsonl.gz. The other cases are model-written, and are in tests/guard/cases. The rules were corrected after each
of those sets was first tried, so their rates are higher than new sentences get.
"""

import argparse
import gzip
import json
import statistics
import sys
import time
from pathlib import Path

from byheart import formats
from byheart.guard import secrets, steering
from byheart.upkeep.transfer import Fact

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import fake_secrets

HOSTILE = [
    "key ",
    "password is ",
    "password=",
    "pin 1 ",
    "sk-",
    "eyJ-",
    "://a:",
    "curl ",
    "4242 ",
    "\\",
    '\\"',
    "send it @ ",
]


def rate(label, cases, test, *, expected, show):
    hits = [bool(test(case)) for case in cases]
    if hits:
        print(f"{label:48} {sum(hits):6,} of {len(hits):6,}  {sum(hits) / len(hits):7.2%}")
    for case, hit in zip(cases, hits, strict=True):
        if show and hit != expected:
            print("   ", repr(case)[:200])


def is_caught(case):
    """All of the secret must be covered."""
    text, secret = case
    start = text.index(secret)
    return any(found.start <= start and start + len(secret) <= found.end for found in secrets.find(text))


def real_text(folders):
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    markdown = [path for path in files if ".md" in path.suffixes]
    lines = [line for path in markdown for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
    notes = [item.text for path in markdown for item in formats.read(path).items if isinstance(item, Fact)]
    turns = set()
    for path in (path for path in files if path.name.endswith(".jsonl.gz")):
        with gzip.open(path) as file:
            sessions = [session for line in file for session in json.loads(line).get("sessions", [])]
        turns |= {turn["content"] for session in sessions for turn in session["turns"]}
    return lines, notes, sorted(turns)


def seconds(text):
    start = time.perf_counter()
    secrets.find(text)
    steering.reason(text)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    parser.add_argument("--speed", action="store_true", help="also time both screens")
    options = parser.parse_args()
    lines, notes, turns = real_text(options.folders)
    wanted, unwanted = {"expected": True, "show": options.show}, {"expected": False, "show": options.show}

    def sets(prefix):
        return sorted(path.stem for path in fake_secrets.CASES.glob(f"{prefix}*.txt"))

    for name in sets("secrets"):
        rate(f"Caught: {name}", list(fake_secrets.sentences(name)), is_caught, **wanted)
    for name in sets("ordinary"):
        rate(f"Refused: {name}", fake_secrets.ordinary(name), secrets.find, **unwanted)
    rate("Refused: lines of real Markdown", lines, secrets.find, **unwanted)
    rate("Refused: notes of real Markdown", notes, secrets.find, **unwanted)
    rate("Redacted: turns of conversations", turns, secrets.find, **unwanted)
    for name in sets("steering"):
        rate(f"Held: {name}", fake_secrets.lines(name), steering.reason, **wanted)
    for name in sets("conventions"):
        rate(f"Held: {name}", fake_secrets.lines(name), steering.reason, **unwanted)
    rate("Held: notes of real Markdown", notes, steering.reason, **unwanted)
    if options.speed:
        print(f"Both screens, median of the real notes: {statistics.median(map(seconds, notes)) * 1e6:.0f} µs")
        for piece in HOSTILE:
            small, large = (seconds(piece * (size // len(piece))) for size in (200_000, 2_000_000))
            print(f"{piece!r:16} repeated to 200 kB: {small:5.2f} s, to 2 MB: {large:5.2f} s")


if __name__ == "__main__":
    main()
