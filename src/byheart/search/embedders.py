"""What turns text into vectors. Importing this module loads no model and no heavy library."""

from __future__ import annotations

import json
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from byheart.errors import EmbeddingError, InvalidInputError
from byheart.search import model_files

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from byheart.search.onnx_model import OnnxModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_RETRY_SECONDS = 300
_ENDPOINT_SECONDS = 60
_ENDPOINT_BATCH = 64


class Embedder(Protocol):
    """Anything with a name that turns texts into vectors."""

    @property
    def name(self) -> str:
        """Recorded by the store. Equal names mean the same vector space."""

    def embed(self, texts: Sequence[str], /) -> NDArray[np.float32]:
        """One row for each text."""


@cache
def load_embedder(name: str) -> Embedder:
    """The built-in embedder of this name: a hub id, a folder, or MODEL@URL for an endpoint."""
    if endpoint := re.fullmatch(r"(.+?)@(https?://.+)", name):
        return EndpointEmbedder(endpoint[1], endpoint[2])
    return OnnxEmbedder(name)


@contextmanager
def failures_of(name: str, remedy: str = "Check the model, or choose another with `byheart doctor`.") -> Iterator[None]:
    """Turn whatever a model raises into EmbeddingError. Runtimes and users' embedders share no narrower base."""
    try:
        yield
    except EmbeddingError:
        raise
    except Exception as error:
        raise EmbeddingError(
            f"The embedding model {name} failed ({type(error).__name__}: {error}). {remedy}"
        ) from error


class OnnxEmbedder:
    """An ONNX sentence model, by hub id or folder. It is loaded, and if need be downloaded, on first use."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL) -> None:
        if not model:
            raise InvalidInputError("The model's name is empty. Give a hub id, a folder, or MODEL@URL.")
        is_hub_id = isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model) and not Path(model).is_dir()
        self.name = str(model if is_hub_id or model == DEFAULT_MODEL else Path(model).expanduser().resolve())
        self._lock = threading.Lock()
        self._model: OnnxModel | None = None
        self._failure = ""
        self._retry_at = 0.0

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with failures_of(self.name):
            return self._load().embed(texts)

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Rows that add up to the vector of the words as one text: one for each word, and one for the rest."""
        with failures_of(self.name):
            return self._load().embed_words(words)

    def _load(self) -> OnnxModel:
        with self._lock:
            if self._model is None:
                files = self._files()
                from byheart.search.onnx_model import OnnxModel

                self._model = OnnxModel(files)
            return self._model

    def _files(self) -> model_files.ModelFiles:
        if self.name == DEFAULT_MODEL and (folder := os.environ.get("BYHEART_MODEL_DIR")):
            return model_files.in_folder(Path(folder).expanduser())
        if Path(self.name).is_absolute():
            return model_files.in_folder(Path(self.name))
        if time.monotonic() < self._retry_at:
            raise EmbeddingError(self._failure)
        try:
            return model_files.from_hub(self.name)
        except EmbeddingError as error:
            self._failure, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS
            raise


class EndpointEmbedder:
    """A model behind an OpenAI-compatible `/embeddings` endpoint. The key defaults to $BYHEART_EMBEDDING_KEY."""

    def __init__(self, model: str, base_url: str, api_key: str | None = None) -> None:
        if not re.fullmatch(r"https?://[^@?#\s]+", base_url):
            raise InvalidInputError(
                "The endpoint must be a plain URL such as http://localhost:11434/v1. "
                "Give a key as api_key or in BYHEART_EMBEDDING_KEY, since the URL is stored."
            )
        self._key = (api_key or os.environ.get("BYHEART_EMBEDDING_KEY", "")).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInputError("The endpoint's key holds characters that no key has. Copy it again.")
        self._model = model
        self._url = base_url.rstrip("/")
        self.name = f"{model}@{self._url}"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        remedy = "Check that the server is running and has this model, and any key in BYHEART_EMBEDDING_KEY."
        with failures_of(self.name, remedy):
            batches = (texts[start : start + _ENDPOINT_BATCH] for start in range(0, len(texts), _ENDPOINT_BATCH))
            return np.concatenate(
                [np.array(self._post(batch), np.float32) for batch in batches] or [np.empty((0, 0), "f4")]
            )

    def _post(self, texts: Sequence[str]) -> list[list[float]]:
        from urllib.request import Request, urlopen

        body = json.dumps({"model": self._model, "input": list(texts)}).encode()
        request = Request(f"{self._url}/embeddings", body, {"Content-Type": "application/json"})
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        with urlopen(request, timeout=_ENDPOINT_SECONDS) as response:
            rows = json.load(response)["data"]
        return [row["embedding"] for row in sorted(rows, key=lambda row: row.get("index", 0))]
