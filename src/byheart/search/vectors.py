"""Texts to stored vectors. The bytes and the reference texts are a frozen format."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from byheart.common.entries import Source
from byheart.errors import EmbeddingError
from byheart.search.embedders import DEFAULT_MODEL, Embedder, failures_of
from byheart.search.parts import spans

Floats = NDArray[np.float32]

_HEADER = 2  # bytes, for the number of dimensions
_BATCH = 512

# Texts with nothing in common but being text. Their mean vector is what a model gives to everything.
_REFERENCE = (
    "The bridge was painted last spring.",
    "How many moons does Neptune have?",
    "I could not find my umbrella.",
    "Interest rates fell by half a point.",
    "Stir the sauce until it thickens.",
    "The compiler reports a missing symbol.",
    "She won the final in straight sets.",
    "what time does the museum open",
    "Thanks, that sounds good to me!",
    "A fever may last for three days.",
    "The court dismissed the appeal.",
    "Whales migrate along this coast.",
    "Please sign and return the form.",
    "violin strings",
    "We argued about the ending of the film.",
    "Why is the engine making that noise?",
    "The treaty ended a long war.",
    "His niece is learning to read.",
    "Prove that the sum converges.",
    "The parcel arrives on Thursday.",
    "Bitte schließen Sie das Fenster.",
    "La reunión fue demasiado larga.",
    "这件衣服太贵了。",
    "Вчера шёл сильный снег.",
)
_centres: dict[tuple[str, int], Floats] = {}


def encode_vectors(embedder: Embedder, sources: Sequence[Source]) -> list[bytes]:
    """For each source: the number of dimensions in two bytes, then that many signed bytes for each part of its text."""
    parts = [[source.text[start:end].strip() or "." for start, end in spans(source.text)] for source in sources]
    waiting = iter(dict.fromkeys(part for texts in parts for part in texts))
    rows: dict[str, bytes] = {}
    while batch := list(islice(waiting, _BATCH)):
        vectors = centred(embedder, embed(embedder, batch))
        peaks = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-9)
        rows.update(zip(batch, map(bytes, np.rint(vectors * (127 / peaks)).astype(np.int8)), strict=True))
    return [len(rows[texts[0]]).to_bytes(_HEADER, "little") + b"".join(map(rows.__getitem__, texts)) for texts in parts]


def decode_vectors(blobs: Sequence[bytes]) -> tuple[NDArray[np.int8], list[int]]:
    """The parts of all the blobs as one matrix, and how many of its rows each blob gave."""
    width = int.from_bytes(blobs[0][:_HEADER], "little")
    if any(blob[:_HEADER] != blobs[0][:_HEADER] for blob in blobs):
        raise size_changed()
    matrix = np.frombuffer(b"".join(blob[_HEADER:] for blob in blobs), np.int8).reshape(-1, width)
    return matrix, [(len(blob) - _HEADER) // width for blob in blobs]


def size_changed() -> EmbeddingError:
    return EmbeddingError("The model's vectors changed size. Embed everything again with `byheart doctor --model`.")


def embed(embedder: Embedder, texts: Sequence[str]) -> Floats:
    """The embedder's vectors, checked, since it may be a user's own."""
    with failures_of(embedder.name):
        vectors = np.asarray(embedder.embed(texts), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError(f"it must give one row of finite numbers for each of {len(texts)} texts")
    return vectors


def centred(embedder: Embedder, vectors: Floats) -> Floats:
    """Unit vectors on one scale for every model: unrelated texts have a cosine near 0, and equal texts of 1."""
    if embedder.name == DEFAULT_MODEL:  # it is on that scale already, which spares a cold start the reference texts
        return unit(vectors)
    key = (embedder.name, vectors.shape[-1])
    if key not in _centres:
        _centres[key] = unit(embed(embedder, _REFERENCE)).mean(axis=0)
    return unit(unit(vectors) - _centres[key])


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + np.float32(1e-9))
    return scaled
