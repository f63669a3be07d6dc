import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import run_python

from byheart.common.entries import Source
from byheart.errors import EmbeddingError, InvalidInputError
from byheart.search import model_files
from byheart.search.embedders import DEFAULT_MODEL, EndpointEmbedder, OnnxEmbedder, load_embedder
from byheart.search.vectors import encode_vectors

MODEL = load_embedder(DEFAULT_MODEL)


@pytest.fixture
def server():
    """Serves embeddings in reverse order at /v1, and fails elsewhere."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            rows = [{"index": i, "embedding": [len(text), 1]} for i, text in enumerate(texts)]
            self.reply(200 if self.path == "/v1/embeddings" else 503, {"data": rows[::-1]})

        def do_GET(self):
            self.reply(503, {})

        def reply(self, status, body):
            http.keys.append(self.headers["Authorization"])
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.keys, http.url = [], f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        http.shutdown()


def run(code, **environment):
    start = "import sys; from byheart.search.embedders import *; model = load_embedder(DEFAULT_MODEL)\n"
    subprocess.run([sys.executable, "-c", start + code], check=True, env=os.environ | environment)


def test_a_vector_does_not_depend_on_its_batch():
    assert np.array_equal(MODEL.embed(["a cat"])[0], MODEL.embed(["something else " * 500, "a cat"])[1])


def test_the_shares_of_words_add_up_to_the_vector():
    shares = MODEL.embed_words(["where's", "Zürich?"])
    assert shares.any(axis=1).all()
    assert np.allclose(shares.sum(0) / np.linalg.norm(shares.sum(0)), MODEL.embed(["where's Zürich?"])[0], atol=1e-5)


def test_the_stored_format_is_a_width_and_a_row_for_each_part():
    short, long = encode_vectors(MODEL, [Source("note", "tea"), Source("turn", "word " * 100)])
    assert (short[:2], len(short), len(long)) == (b"\x80\x01", 2 + 384, 2 + 2 * 384)


def test_a_cached_model_needs_no_hub():
    MODEL.embed(["download it"])
    run("model.embed(['x']); assert 'huggingface_hub' not in sys.modules")


def test_a_model_comes_from_a_folder(monkeypatch, tmp_path):
    folder = model_files.from_hub(DEFAULT_MODEL).tokenizer.parent
    assert np.array_equal(load_embedder(OnnxEmbedder(folder).name).embed(["x"]), MODEL.embed(["x"]))
    monkeypatch.setenv("BYHEART_MODEL_DIR", str(tmp_path))
    with pytest.raises(EmbeddingError, match="No embedding model in"):
        OnnxEmbedder().embed(["x"])
    (tmp_path / "tokenizer.json").touch()
    (tmp_path / "model.onnx").write_text("damaged")
    with pytest.raises(EmbeddingError, match="byheart doctor"):
        OnnxEmbedder().embed(["x"])


def test_a_failed_download_is_tried_once(server, tmp_path):
    code = """
import pytest
for _ in range(3):
    with pytest.raises(EmbeddingError, match="BYHEART_MODEL_DIR"):
        model.embed(["x"])"""
    run(code, HF_ENDPOINT=server.url, HF_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path), BYHEART_MODEL_DIR="")
    assert len(server.keys) == 1


def test_an_endpoint_keeps_order_and_its_key_out_of_its_name(server, monkeypatch):
    embedder = EndpointEmbedder("tiny", f"{server.url}/v1/", "first")
    assert embedder.embed(["x" * n for n in range(100)])[:, 0].tolist() == list(range(100))
    assert embedder.name == f"tiny@{server.url}/v1"
    monkeypatch.setenv("BYHEART_EMBEDDING_KEY", "second")
    load_embedder(embedder.name).embed(["x"])
    assert server.keys == ["Bearer first", "Bearer first", "Bearer second"]


def test_an_endpoint_fails_clearly(server):
    with pytest.raises(EmbeddingError, match="503"):
        EndpointEmbedder("tiny", server.url).embed(["x"])
    with pytest.raises(InvalidInputError, match="api_key"):
        EndpointEmbedder("tiny", f"{server.url}/v1?key=abc")


@pytest.mark.parametrize("result", [[], [[float("nan")]], [[1.0], [2.0]], "text"])
def test_an_embedder_that_returns_nonsense_fails_clearly(result):
    class Broken:
        name = "broken"

        def embed(self, texts):
            return result

    with pytest.raises(EmbeddingError, match="broken"):
        encode_vectors(Broken(), [Source("note", "x")])


@pytest.mark.parametrize("variable", ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"])
def test_the_cache_is_found_where_the_hubs_client_puts_it(tmp_path, monkeypatch, variable):
    for name in ("refs/main", "snapshots/abc/model.onnx", "snapshots/abc/tokenizer.json"):
        (path := tmp_path / "cache/models--a--b" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("abc")
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    monkeypatch.setenv(variable, "$SCRATCH/cache")
    monkeypatch.setattr(model_files, "_download", pytest.fail)
    assert model_files.from_hub("a/b").tokenizer == path


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_embeds_and_exits():
    code = """if True:
        import os, signal, sys
        from byheart.search.embedders import DEFAULT_MODEL, load_embedder
        embedder = load_embedder(DEFAULT_MODEL)
        vector = embedder.embed(["tea"])
        if not os.fork():
            signal.alarm(30)
            sys.exit(int((embedder.embed(["tea"]) != vector).any()))
        print(os.wait()[1])
    """
    assert run_python(code) == "0\n"
