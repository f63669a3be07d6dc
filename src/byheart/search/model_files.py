"""Finding an ONNX sentence model's files: in a folder, in the hub's cache, or by downloading them once."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from byheart.errors import EmbeddingError

_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_HUB_TIMEOUT = 5


class ModelFiles(NamedTuple):
    graph: Path
    tokenizer: Path
    pooling: Path  # need not exist


def in_folder(folder: Path) -> ModelFiles:
    if files := _look_in(folder):
        return files
    raise EmbeddingError(f"No embedding model in {folder}. Put {_TOKENIZER} and one of {', '.join(_GRAPHS)} there.")


def from_hub(model: str) -> ModelFiles:
    return _cached(model) or in_folder(_download(model))


def _look_in(folder: Path) -> ModelFiles | None:
    graph = next((folder / name for name in _GRAPHS if (folder / name).is_file()), None)
    if graph and (folder / _TOKENIZER).is_file():
        return ModelFiles(graph, folder / _TOKENIZER, folder / _POOLING)
    return None


def _cached(model: str) -> ModelFiles | None:
    """Read the hub's documented cache layout, since importing its client takes longer than loading the model."""
    hub_home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    named = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(hub_home, "hub")
    cache = Path(os.path.expandvars(named)).expanduser()
    repository = cache / f"models--{model.replace('/', '--')}"
    main = repository / "refs" / "main"
    return _look_in(repository / "snapshots" / main.read_text().strip()) if main.is_file() else None


def _download(model: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, model_info

    try:
        # Ask first: without a network this fails at once, where a download retries for half a minute.
        offered = {file.rfilename for file in model_info(model, timeout=_HUB_TIMEOUT).siblings or ()}
        graph = next((name for name in _GRAPHS if name in offered), None)
        if graph is None:
            raise FileNotFoundError("it has no ONNX file")
        print(f"Downloading the embedding model {model}, once.", file=sys.stderr)
        for name in offered & {graph, f"{graph}_data", _POOLING}:
            hf_hub_download(model, name)
        # Last, so that an interrupted download never looks complete.
        return Path(str(hf_hub_download(model, _TOKENIZER))).parent
    except Exception as error:  # the client raises its own, its HTTP library's and the system's errors
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EmbeddingError(
            f"Could not download the embedding model {model} ({cause}). Check its name and the network, "
            "or use a folder that holds it (for the default model, set BYHEART_MODEL_DIR)."
        ) from error
