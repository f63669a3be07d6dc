"""OpenAI's Responses API, and Chat Completions as Ollama, llama.cpp and vLLM serve it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import openai
from openai.types.chat.chat_completion_chunk import ChoiceDelta

from byheart.agent.models.base import RETRIES, OnText, Reply, Stop, Streamed, Usage, api_key
from byheart.common.messages import Body, Message, read
from byheart.store.ledger import token
from byheart.tools.spec import Api

_STOPS: dict[str, Stop] = {
    "stop": "done",
    "tool_calls": "done",
    "completed": "done",
    "length": "length",
    "max_output_tokens": "length",
    "content_filter": "refused",
}


class _OpenAI(Streamed):
    def __init__(self, name: str, base_url: str | None) -> None:
        super().__init__(name)
        key = api_key("OPENAI_API_KEY", base_url)
        self._client = openai.OpenAI(api_key=key, base_url=base_url, max_retries=RETRIES)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            raise self._failure(error.message, error.status_code) from None
        except openai.APIConnectionError:
            raise self._disconnected(self._client.base_url.host) from None
        except (openai.APIError, ValueError) as error:  # the last, for an event that is not JSON
            raise self._failure(error) from None


class Responses(_OpenAI):
    api: Api = "openai"

    def _stream(self, request: Body, system: str, messages: list[Body], max_tokens: int, show: OnText) -> Reply:
        # Nothing is kept on the server, so the reasoning comes back encrypted, to be replayed.
        request = request | {"instructions": system, "max_output_tokens": max_tokens, "store": False}
        request |= {"include": ["reasoning.encrypted_content"], "extra_body": {"input": messages}}
        response = None
        with self._explained(), self._client.responses.create(**request, stream=True) as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    show(event.delta)
                elif event.type in ("response.completed", "response.incomplete", "response.failed"):
                    response = event.response
                elif event.type == "error":
                    raise self._failure(event.message)
        if response is None or response.error:
            raise self._failure(response.error if response else "the stream ended early")
        items = [read(item).body for item in response.output]
        refused = any(part.get("type") == "refusal" for item in items for part in Message(item).parts())
        reason = response.incomplete_details.reason if response.incomplete_details else response.status
        usage = Usage(response.usage.input_tokens, response.usage.output_tokens) if response.usage else Usage()
        return Reply(items, usage, "refused" if refused else _STOPS.get(str(reason), "other"))


class Chat(_OpenAI):
    api: Api = "openai-chat"

    def _stream(self, request: Body, system: str, messages: list[Body], max_tokens: int, show: OnText) -> Reply:
        request = request | {"max_tokens": max_tokens, "stream_options": {"include_usage": True}}
        request |= {"extra_body": {"messages": [{"role": "system", "content": system}, *messages]}}
        text, refused, reason, usage = "", False, None, Usage()
        calls: list[tuple[int, Body]] = []
        with self._explained(), self._client.chat.completions.create(**request, messages=[], stream=True) as stream:
            for chunk in stream:
                usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens) if chunk.usage else usage
                for choice in chunk.choices or ():
                    delta = choice.delta or ChoiceDelta()  # some servers end with a bare reason
                    reason, refused = choice.finish_reason or reason, refused or bool(delta.refusal)
                    if delta.content:
                        text += delta.content
                        show(delta.content)
                    for piece in delta.tool_calls or ():
                        _add_piece(calls, piece)
        if reason is None:
            raise self._failure("the stream ended early")
        for _, call in calls:
            call["function"]["arguments"] = _as_json(call["function"]["arguments"] or "{}")
        body = {"role": "assistant", "content": text} | ({"tool_calls": [call for _, call in calls]} if calls else {})
        return Reply([read(body).body], usage, "refused" if refused else _STOPS.get(reason, "other"))


def _as_json(arguments: str) -> str:
    """Servers parse the calls in a history, so one that is malformed would fail every later request."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(arguments), dict):
            return arguments
    return json.dumps({"malformed": arguments})


def _add_piece(calls: list[tuple[int, Body]], piece: Any) -> None:
    call = next((call for index, call in reversed(calls) if index == piece.index), None)
    named_anew = call and piece.id not in (None, "", call["id"]) and piece.function and piece.function.name
    if not call or named_anew:  # some servers give every call the same index
        call = {"id": piece.id or f"call_{token()}", "type": "function", "function": {"name": "", "arguments": ""}}
        calls.append((piece.index, call))
    function = call["function"]
    if piece.function:
        function["name"] = piece.function.name or function["name"]
        function["arguments"] += piece.function.arguments or ""
