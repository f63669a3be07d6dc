"""What the agent needs of a model, and the handling of failures that all three APIs share."""

import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from byheart.common.messages import Body, Call, Message
from byheart.errors import ByheartError, InvalidInputError
from byheart.guard import secrets
from byheart.tools.spec import Api, Schema

Stop = Literal["done", "paused", "length", "refused", "other"]
OnText = Callable[[str], None]

RETRIES = 2
PAUSE = 0.25  # seconds before the first of them
RESTARTED = "\n[The reply broke off. Trying again.]\n"

_OVERFLOW = re.compile(r"prompt is too long|context[ _](length|window|size|limit)|maximum model length", re.IGNORECASE)


class ModelError(ByheartError):
    """The model could not be reached, or gave no usable answer."""


class ContextOverflowError(ModelError):
    """The request does not fit the model's context."""


class BrokenStreamError(ModelError):
    """A reply did not reach its end. The SDKs retry only what fails before a reply begins."""


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens + other.input_tokens, self.output_tokens + other.output_tokens)

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(self.input_tokens - other.input_tokens, self.output_tokens - other.output_tokens)


@dataclass(frozen=True, slots=True)
class Reply:
    messages: list[Body]  # in the API's own shape, to be sent back as they are
    usage: Usage
    stop: Stop  # only a reply that is `done` is complete

    @property
    def text(self) -> str:
        return "\n".join(
            filter(None, (Message(body).words for body in self.messages if body.get("role") == "assistant"))
        )

    @property
    def calls(self) -> list[Call]:
        return [call for body in self.messages for call in Message(body).calls()]


class Model(Protocol):
    name: str
    api: Api

    def reply(
        self,
        system: str,
        messages: Sequence[Body],
        tools: Sequence[Schema] = (),
        *,
        max_tokens: int = 4096,
        on_text: OnText | None = None,
    ) -> Reply:
        """One reply, whose text goes to `on_text` as it arrives. Raises `ModelError`."""


class Streamed(ABC):
    """A model behind an SDK. A subclass streams one attempt, and this tries again if the stream breaks."""

    api: Api

    def __init__(self, name: str) -> None:
        self.name = name

    def reply(
        self,
        system: str,
        messages: Sequence[Body],
        tools: Sequence[Schema] = (),
        *,
        max_tokens: int = 4096,
        on_text: OnText | None = None,
    ) -> Reply:
        shown = False

        def show(text: str) -> None:
            nonlocal shown
            shown = text != RESTARTED
            if on_text:
                on_text(text)

        request: Body = {"model": self.name} | ({"tools": list(tools)} if tools else {})
        for attempt in range(RETRIES):
            try:
                return self._stream(request, system, list(messages), max_tokens, show)
            except BrokenStreamError:
                if shown:
                    show(RESTARTED)
                time.sleep(PAUSE * 4**attempt)
        return self._stream(request, system, list(messages), max_tokens, show)

    @abstractmethod
    def _stream(self, request: Body, system: str, messages: list[Body], max_tokens: int, show: OnText) -> Reply: ...

    def _failure(self, error: object, status: int | None = None) -> ModelError:
        """What an SDK's error means for the user. With no `status`, it came in the middle of a stream."""
        said = " ".join(secrets.redact(str(error)[:4000]).split())[:300]
        if status == 413 or (status in (None, 200, 400, 500) and _OVERFLOW.search(said)):
            return ContextOverflowError(f"The request is too long for {self.name}. Lower --context-tokens. ({said})")
        if status in (None, 200):
            return BrokenStreamError(f"The reply of {self.name} kept breaking off. Try again later. ({said})")
        remedy = "Check the API key." if status in (401, 403) else "Check the model's name and the base URL."
        remedy = "Try again later." if status in (408, 429) or status >= 500 else remedy
        return ModelError(f"The request to {self.name} failed with status {status}. {remedy} ({said})")

    def _disconnected(self, host: str) -> ModelError:
        """The SDKs raise the same error for a server that is not there and for a stream that is cut."""
        return BrokenStreamError(
            f"The connection to {host} failed. Check the network, the base URL, and that the server is running."
        )


def api_key(variable: str, base_url: str | None) -> str:
    """A server of one's own seldom wants a key, but the SDKs insist on one."""
    if key := os.environ.get(variable) or (base_url and "none"):
        return key
    raise InvalidInputError(f"Set {variable}, or pass --base-url for a server of your own.")
