"""A model server on loopback that speaks all three APIs from a script, and refuses what the providers refuse.

with Scripted(Say("Looking.", calls=[("lookup_info", {"query": "rust"})]), "Done.") as server:
    model = server.model("anthropic")  # or, for a command: *server.options("anthropic")
    ...
assert "rust" in server.requests[1].text
"""

import hashlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from byheart.agent.models import load_model

APIS = ("anthropic", "openai", "openai-chat")
_PATHS = {"/v1/messages": "anthropic", "/v1/responses": "openai", "/v1/chat/completions": "openai-chat"}


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()  # (name, arguments), where arguments is a dict or raw text
    thinking: bool = False
    stop: str = "done"  # or "length", "refused" or (Anthropic) "paused"
    cut: bool = False  # drop the connection before the end


@dataclass
class Fail:
    status: int
    message: str = "Something went wrong"


@dataclass
class Request:
    api: str
    body: dict

    @property
    def messages(self):
        return [m for m in self.body.get("messages") or self.body["input"] if m.get("role") != "system"]

    @property
    def system(self):
        return self.body.get("system") or self.body.get("instructions") or self.body["messages"][0]["content"]

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def text(self):
        return json.dumps(self.messages, ensure_ascii=False)

    @property
    def results(self):
        """The text of every tool result."""
        parts = [part for message in self.messages for part in _parts(message) if _answers(part)]
        return [part.get("content", part.get("output")) for part in parts]

    @property
    def tokens(self):
        return len(json.dumps([self.system, self.messages, self.body.get("tools")], ensure_ascii=False).encode()) // 4

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body["max_output_tokens"]


class Scripted(ThreadingHTTPServer):
    """A step is a text, a `Say`, a `Fail`, or a function of the `Request` that gives one. `then` follows the last."""

    def __init__(self, *steps, then=None, limit=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.then, self.limit = list(steps), then, limit
        self.requests, self.broken_rules = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
        assert not self.broken_rules

    def url(self, api):
        return f"http://127.0.0.1:{self.server_port}" + ("" if api == "anthropic" else "/v1")

    def model(self, api):
        return load_model(f"{api}:scripted", self.url(api))

    def options(self, api):
        return ["--model", f"{api}:scripted", "--base-url", self.url(api)]

    def answer(self, request):
        self.requests.append(request)
        if broken := _broken_rule(request):
            self.broken_rules.append(broken)
            return Fail(400, broken)
        if self.limit and request.tokens + request.max_tokens > self.limit:
            return Fail(400, "prompt is too long" if request.api == "anthropic" else "context_length_exceeded")
        step = self.steps.pop(0) if self.steps else self.then or Fail(400, "The script has ended")
        step = step(request) if callable(step) else step
        return Say(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        request = Request(_PATHS[self.path], json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        step = self.server.answer(request)
        if isinstance(step, Fail):
            error = {"type": "error", "error": {"type": "error", "message": step.message}}
            return self._send(step.status, "application/json", json.dumps(error))
        number = len(self.server.requests)
        calls = [
            (
                f"call_{self.server.server_port}_{number}_{i}",
                name,
                given if isinstance(given, str) else json.dumps(given),
            )
            for i, (name, given) in enumerate(step.calls)
        ]
        events = list(_EVENTS[request.api](request, step, calls, f"{self.server.server_port}_{number}"))
        if not request.body.get("stream"):  # only Anthropic's is asked for whole
            return self._send(200, "application/json", json.dumps(_whole(events, step, calls)))
        lines = [f"event: {e.get('type')}\n" * ("type" in e) + f"data: {json.dumps(e)}\n\n" for e in events]
        return self._send(200, "text/event-stream", "".join(lines[:-2] if step.cut else lines), cut=step.cut)

    def _send(self, status, kind, text, cut=False):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode()) + cut))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())
        self.close_connection = cut


def _parts(message):
    content = message.get("content")
    return [message, *(content if isinstance(content, list) else ()), *message.get("tool_calls", ())]


def _asks(part):
    return (
        part.get("call_id", part.get("id")) if part.get("type") in ("tool_use", "function_call", "function") else None
    )


def _answers(part):
    return part.get("tool_use_id") or part.get("tool_call_id") or ("output" in part and part["call_id"])


def _signature(request, before):
    prefix = [request.system, request.body.get("tools"), before]
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def _broken_rule(request):
    waiting, messages = set(), request.messages
    if messages[0].get("role") != "user":
        return "The first message must be the user's"
    for index, message in enumerate(messages):
        parts = _parts(message)
        answers = list(filter(None, map(_answers, parts)))
        if not waiting.issuperset(answers) or len(set(answers)) < len(answers):
            return f"Message {index} has a result without its call"
        waiting -= set(answers)
        if waiting and (message.get("role") in ("user", "assistant") and "type" not in message):
            return f"Message {index} follows a call without its result"
        waiting |= set(filter(None, map(_asks, parts)))
        if request.api == "anthropic" and not message["content"]:
            return f"Message {index} is empty"
        if any(p.get("type") == "thinking" and p["signature"] != _signature(request, messages[:index]) for p in parts):
            return f"What comes before the thinking block of message {index} has changed"
        if message.get("type") == "reasoning" and not message.get("encrypted_content"):
            return f"The reasoning item {index} was not stored"
    return "The last call has no result" if waiting else None


def _halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))


def _anthropic(request, say, calls, id):
    usage = {"input_tokens": request.tokens, "output_tokens": len(say.text) // 4 + 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    blocks = []
    if say.thinking:
        signed = {"type": "signature_delta", "signature": _signature(request, request.messages)}
        deltas = [{"type": "thinking_delta", "thinking": "Let me see."}, signed]
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text:
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": t} for t in _halves(say.text)]))
    for call, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        blocks.append(({"type": "tool_use", "id": call, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stops = {"length": "max_tokens", "refused": "refusal", "paused": "pause_turn"}
    stop = stops.get(say.stop, "tool_use" if calls else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _whole(events, say, calls):
    content = [{"type": "text", "text": say.text}] * bool(say.text)
    content += [{"type": "tool_use", "id": id, "name": name, "input": json.loads(given)} for id, name, given in calls]
    return events[0]["message"] | events[-2]["delta"] | {"content": content}


def _responses(request, say, calls, id):
    yield {"type": "response.created", "response": {"id": f"resp_{id}", "status": "in_progress", "output": []}}
    yield from ({"type": "response.output_text.delta", "delta": half} for half in _halves(say.text))
    output = [{"type": "reasoning", "id": f"rs_{id}", "summary": [], "encrypted_content": "sealed"}] * say.thinking
    part = {"type": "output_text", "text": say.text, "annotations": []}
    if say.text or say.stop == "refused":
        part = {"type": "refusal", "refusal": "No."} if say.stop == "refused" else part
        message = {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed"}
        output.append(message | {"content": [part]})
    for call, name, arguments in calls:
        output.append(
            {"type": "function_call", "id": f"fc_{call}", "call_id": call, "name": name, "arguments": arguments}
        )
    status = "incomplete" if say.stop == "length" else "completed"
    response = {"id": f"resp_{id}", "status": status, "output": output}
    response["usage"] = {"input_tokens": request.tokens, "output_tokens": len(say.text) // 4 + 1}
    response["incomplete_details"] = {"reason": "max_output_tokens"} if say.stop == "length" else None
    yield {"type": f"response.{status}", "response": response}


def _chat(request, say, calls, id):
    def chunk(delta, reason=None):
        return {"id": id, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    yield chunk({"role": "assistant"})
    yield from (chunk({"content": half}) for half in _halves(say.text))
    for index, (call, name, arguments) in enumerate(calls):
        yield chunk({"tool_calls": [{"index": index, "id": call, "type": "function", "function": {"name": name}}]})
        yield from (chunk({"tool_calls": [{"index": index, "function": {"arguments": h}}]}) for h in _halves(arguments))
    yield chunk({}, {"length": "length", "refused": "content_filter"}.get(say.stop, "tool_calls" if calls else "stop"))
    usage = {"prompt_tokens": request.tokens, "completion_tokens": len(say.text) // 4 + 1}
    yield {"id": id, "choices": [], "usage": usage}


_EVENTS = {"anthropic": _anthropic, "openai": _responses, "openai-chat": _chat}
