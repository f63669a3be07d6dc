"""Language models, through their providers' own SDKs."""

import os
import re

from byheart.agent.models.base import ContextOverflowError, Model, ModelError, Reply, Usage
from byheart.common import extras
from byheart.errors import InvalidInputError

__all__ = ["ContextOverflowError", "Model", "ModelError", "Reply", "Usage", "load_model"]

_URL = re.compile(r"https?://([^\s/]*@)?([\w.-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?([/?]\S*)?")
_DEFAULTS = {"ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-6", "OPENAI_API_KEY": "openai:gpt-6.2-sol"}


def load_model(name: str | None = None, base_url: str | None = None) -> Model:
    """The model called `API:NAME`. With no name, that of $BYHEART_MODEL, or else of the first key that is set."""
    if base_url and not _URL.fullmatch(base_url):
        raise InvalidInputError("The base URL must start with http:// or https://, as in http://localhost:11434/v1.")
    api, _, model = (name or os.environ.get("BYHEART_MODEL") or _default(base_url)).partition(":")
    if model and api == "anthropic":
        with extras.needs("anthropic"):
            from byheart.agent.models.claude import Claude
        return Claude(model, base_url)
    if model and api in ("openai", "openai-chat"):
        with extras.needs("openai"):
            from byheart.agent.models.gpt import Chat, Responses
        return (Responses if api == "openai" else Chat)(model, base_url)
    raise InvalidInputError("Name the model as anthropic:NAME, openai:NAME or openai-chat:NAME.")


def _default(base_url: str | None) -> str:
    if base_url:  # a guess could send a provider's key to a server that is not theirs
        raise InvalidInputError("With a base URL, name the model too, as in --model openai-chat:NAME.")
    if found := [model for key, model in _DEFAULTS.items() if os.environ.get(key)]:
        return found[0]
    raise InvalidInputError("Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or pass --model openai-chat:NAME --base-url URL.")
