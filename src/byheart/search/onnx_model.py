"""A sentence model running on onnxruntime."""

import ctypes
import json
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read when onnxruntime is imported

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from byheart.common.threads import together
from byheart.search.model_files import ModelFiles

_MAX_TOKENS = 384
_MANY = 16  # fewer texts than this do not repay the second session's memory
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_sessions: "weakref.WeakSet[onnxruntime.InferenceSession]" = weakref.WeakSet()


class OnnxModel:
    """A lone text is quickest on two cores. Texts that run side by side get a core each, in a second session."""

    def __init__(self, files: ModelFiles) -> None:
        self._files, self._running = files, set[object]()
        self._shared: onnxruntime.InferenceSession | None = None
        self._loading = threading.Lock()
        # Loading both at once shortens a cold start.
        self._tokenizer, self._alone = together(
            lambda: _load_tokenizer(files), lambda: _load_session(files, min(2, _CORES))
        )
        self._inputs = [node.name for node in self._alone.get_inputs()]
        pooling = json.loads(files.pooling.read_bytes()) if files.pooling.is_file() else {}
        self._first_token_only = pooling.get("pooling_mode_cls_token", False)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Run each text alone: an int8 model scales its activations by the batch, which would change the vector."""
        if len(texts) < _MANY:
            return np.array([self._embed_one(text) for text in texts], np.float32)
        with ThreadPoolExecutor(min(_CORES, 8)) as pool:
            return np.array(list(pool.map(self._embed_one, texts)))

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Each word's share of the vector of the words as one text, then a row for what belongs to no word."""
        ids = self._tokenizer.encode(" ".join(words)).ids
        tokens = self._run(ids)
        counts = [len(self._tokenizer.encode(word, add_special_tokens=False)) for word in words]
        owners = np.full(len(tokens), len(words))
        if sum(counts) + 2 == len(tokens):  # else the tokens cannot be told apart by word
            owners[1:-1] = np.arange(len(words)).repeat(counts)
        shares: NDArray[np.float32] = np.einsum("wt,td->wd", np.eye(len(words) + 1, dtype="f4")[:, owners], tokens)
        return shares

    def _embed_one(self, text: str) -> NDArray[np.float32]:
        vector: NDArray[np.float32] = self._run(self._tokenizer.encode(text).ids).sum(axis=0)
        vector /= np.sqrt(vector @ vector)
        return vector

    def _run(self, ids: list[int]) -> NDArray[np.float32]:
        """The vectors whose sum is the text's: one a token, or one in all if the model is not mean-pooled."""
        row = np.array([ids], np.int64)
        feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        with self._session() as session:
            output = session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        tokens: NDArray[np.float32] = np.atleast_2d(output).astype(np.float32, copy=False)
        return tokens[:1] if self._first_token_only else tokens

    @contextmanager
    def _session(self) -> Iterator[onnxruntime.InferenceSession]:
        self._running.add(run := object())
        try:
            if len(self._running) > 1:
                with self._loading:
                    self._shared = self._shared or _load_session(self._files, 1)
            yield self._shared if len(self._running) > 1 and self._shared else self._alone
        finally:
            self._running.remove(run)


def _load_session(files: ModelFiles, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins between steps takes the core from other busy threads and processes.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4  # failures are raised
    session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
    _sessions.add(session)
    return session


def _never_free_sessions() -> None:
    """They work in a forked child, but freeing one, as at exit, waits for ever for threads that only the parent has."""
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_free_sessions)


def _load_tokenizer(files: ModelFiles) -> tokenizers.CompiledTokenizer:
    tokenizer = tokenizers.Tokenizer.from_file(files.tokenizer)
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(_MAX_TOKENS)
    return tokenizer.compile()
