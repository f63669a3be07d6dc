"""What the harnesses share. Each takes libFuzzer's arguments: python fuzz/imports.py CORPUS -max_total_time=600"""

import sys
import tempfile
from pathlib import Path

import atheris
import numpy as np


class Lengths:
    """An embedder that costs nothing."""

    name = "lengths"

    def embed(self, texts):
        return np.array([[1, len(text) % 7, len(text) % 5, *[0] * 61] for text in texts], dtype=np.float32)


def run(check, seeds, words):
    """Fuzz `check` from the given inputs, with `words` as the dictionary. Given files, run it on each of them."""
    arguments = sys.argv
    with tempfile.TemporaryDirectory() as folder:
        if not any(Path(argument).is_file() for argument in arguments[1:]):
            corpus, dictionary = Path(folder, "seeds"), Path(folder, "words")
            corpus.mkdir()
            for number, seed in enumerate(seeds):
                (corpus / str(number)).write_bytes(seed)
            escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
            dictionary.write_text("".join(f'"{word}"\n' for word in escaped))
            arguments = [
                arguments[0],
                "-max_len=2000",
                "-timeout=20",
                f"-dict={dictionary}",
                *arguments[1:],
                str(corpus),
            ]
        atheris.Setup(arguments, check)
        atheris.Fuzz()


MARKDOWN = [
    "\n", "\r\n", "\r", "\n\n", "\n- ", "\n* ", "\n1. ", "\n  ", "\n\t", "\n# ", "\n## ", " ##", "\n```\n", "\n~~~\n",
    "```", "<!--", "-->", "\n---\n", "\n===\n", "\n> ", "\n| ", ":\n", "\\", "[a](#b)", "\ufeff", "\xa0", "\u2028",
    "\x85", "•", "name: ", "description: ", "<!-- byheart revision 1.ab -->",
]  # fmt: skip
