"""One contender, in a process and an environment of its own. It answers each line of JSON with the seconds taken.

Usage: python contenders.py NAME KIND FOLDER MODEL_FOLDER [QUERY]     With a query: answer it, and exit.
"""

import json
import os
import sys
import time
from itertools import count

os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "ANONYMIZED_TELEMETRY": "False", "MEM0_TELEMETRY": "False"}

STOPWORDS = "a an and are as at be by for from i in is it of on or that the to was what with you"


class Model:
    """MiniLM on onnxruntime at its best: no padding for one text, and batches of like length for many."""

    def __init__(self, folder, graph):
        import onnxruntime
        import tokenizers

        self.session = onnxruntime.InferenceSession(f"{folder}/onnx/{graph}", providers=["CPUExecutionProvider"])
        self.tokenizer = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
        if hasattr(self.tokenizer, "compile"):
            self.tokenizer.padding, self.tokenizer.truncation = None, tokenizers.Truncation(256)
            self.tokenizer = self.tokenizer.compile()
        else:
            self.tokenizer.no_padding()
            self.tokenizer.enable_truncation(256)

    def __call__(self, texts):
        import numpy as np

        encoded = [self.tokenizer.encode(text).ids for text in texts]
        order = sorted(range(len(texts)), key=lambda i: len(encoded[i]))
        vectors = np.empty((len(texts), 384), np.float32)
        for start in range(0, len(order), 16):
            batch = order[start : start + 16]
            ids = np.zeros((len(batch), len(encoded[batch[-1]])), np.int64)
            for row, i in enumerate(batch):
                ids[row, : len(encoded[i])] = encoded[i]
            mask = (ids > 0).astype(np.int64)
            tokens = self.session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            vectors[batch] = (tokens * mask[..., None].astype(np.float32)).sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Bare:
    def __init__(self, kind, folder, models):
        self.add_many = Model(models, "model_quantized.onnx")

    def add(self, text):
        return self.add_many([text])

    search = add


class Byheart:
    def __init__(self, kind, folder, models):
        from byheart import Memory

        self.kind, self.folder, self.memory = kind, folder, Memory(folder)

    def add_many(self, texts):
        if self.kind == "notes":
            return self.memory.remember_many(texts)
        for start in range(0, len(texts), 50):
            turns = [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts[start:][:50])]
            self.memory.record(os.urandom(8).hex(), turns)
        return None

    def add(self, text):
        if self.kind == "notes":
            return self.memory.remember(text)
        return self.memory.record("running", [{"role": "user", "content": text}])

    def search(self, query):
        return self.memory.recall(query)

    def import_file(self, path):
        from byheart import formats

        return self.memory.adopt(formats.read(path).items)

    def reopen(self, _):
        type(self.memory)(self.folder).close()


class Chroma:
    def __init__(self, kind, folder, models):
        import chromadb

        self.embed, self.prefix, self.numbers = Model(models, "model.onnx"), os.urandom(4).hex(), count()
        self.collection = chromadb.PersistentClient(folder).get_or_create_collection("memory", embedding_function=None)

    def add_many(self, texts):
        ids = [f"{self.prefix}{next(self.numbers)}" for _ in texts]
        self.collection.add(ids, self.embed(texts), documents=texts)

    def add(self, text):
        self.add_many([text])

    def search(self, query):
        return self.collection.query(self.embed([query]), n_results=10)


class Mem0:
    """With BM25 and without an LLM. Its embedder is the same tuned model that Chroma gets."""

    def __init__(self, kind, folder, models):
        os.environ |= {"MEM0_DIR": folder, "OPENAI_API_KEY": "unused", "OPENAI_BASE_URL": "http://127.0.0.1:9"}
        from fastembed import SparseTextEmbedding
        from mem0 import Memory

        store = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384}
        self.memory = Memory.from_config(
            {"vector_store": {"provider": "qdrant", "config": store}, "history_db_path": f"{folder}/history.db"}
        )
        model = Model(models, "model.onnx")
        self.memory.embedding_model.embed = lambda text, *_, **__: model([text])[0].tolist()
        stopwords = set(STOPWORDS.split())
        bm25 = SparseTextEmbedding("Qdrant/bm25", specific_model_path=folder, stopwords=stopwords)
        self.memory.vector_store._bm25_encoder = bm25

    def add_many(self, texts):
        self.memory.add([{"role": "user", "content": text} for text in texts], user_id="user", infer=False)

    def add(self, text):
        self.add_many([text])

    def search(self, query):
        return self.memory.search(query, top_k=10, filters={"user_id": "user"})["results"]


def peak_megabytes():
    with open("/proc/self/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) / 1024 for line in status if line.startswith("VmHWM"))


def main(name, kind, folder, models, query=None):
    contender = {"bare": Bare, "byheart": Byheart, "chroma": Chroma, "mem0": Mem0}[name](kind, folder, models)
    if query:
        return print(len(contender.search(query)), flush=True)
    for line in sys.stdin:
        action, arguments = json.loads(line)
        seconds = []
        for argument in arguments:
            started = time.perf_counter()
            getattr(contender, action)(argument)
            seconds.append(time.perf_counter() - started)
        print(json.dumps([seconds, peak_megabytes()]), flush=True)
    return None


if __name__ == "__main__":
    main(*sys.argv[1:])
