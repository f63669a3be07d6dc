"""Anthropic's Messages API."""

import anthropic

from byheart.agent.models.base import RETRIES, OnText, Reply, Stop, Streamed, Usage, api_key
from byheart.common.messages import Body, read
from byheart.tools.spec import Api

_STOPS: dict[str, Stop] = {
    "end_turn": "done",
    "tool_use": "done",
    "pause_turn": "paused",
    "max_tokens": "length",
    "refusal": "refused",
}


class Claude(Streamed):
    api: Api = "anthropic"

    def __init__(self, name: str, base_url: str | None) -> None:
        super().__init__(name)
        key = api_key("ANTHROPIC_API_KEY", base_url)
        self._client = anthropic.Anthropic(api_key=key, base_url=base_url, max_retries=RETRIES)

    def _stream(self, request: Body, system: str, messages: list[Body], max_tokens: int, show: OnText) -> Reply:
        request = request | {"system": system, "max_tokens": max_tokens, "cache_control": {"type": "ephemeral"}}
        # As `extra_body`, the history is spared the SDK's slow walk through every message.
        try:
            with self._client.messages.stream(**request, messages=[], extra_body={"messages": messages}) as stream:
                message = None
                for event in stream:
                    if event.type == "text":
                        show(event.text)
                    elif event.type == "message_stop":
                        message = event.message
        except anthropic.APIStatusError as error:
            raise self._failure(error.message, error.status_code) from None
        except anthropic.APIConnectionError:
            raise self._disconnected(self._client.base_url.host) from None
        except ValueError as error:  # a call whose arguments are not JSON
            raise self._failure(error) from None
        if message is None:
            raise self._failure("the stream ended early")
        if message.stop_reason == "model_context_window_exceeded":
            raise self._failure(message.stop_reason)
        used = message.usage
        cached = (used.cache_read_input_tokens or 0) + (used.cache_creation_input_tokens or 0)
        body = read({"role": "assistant", "content": message.content}).body
        stop = _STOPS.get(str(message.stop_reason), "other")
        return Reply([body], Usage(used.input_tokens + cached, used.output_tokens), stop)
