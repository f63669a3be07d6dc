"""Conversations in the shapes of the three model APIs."""

import json
import re

APIS = ["anthropic", "openai", "openai-chat"]


class Chat:
    """Plays a model that calls whatever it is told to, and keeps the history as its API would."""

    def __init__(self, memory, api="anthropic", **options):
        self.api, self.tools, self.history = api, memory.tools(**options), []

    def says(self, role, text):
        self.history.append({"role": role, "content": text})
        return self

    def reads(self, text, tool="fetch"):
        self.history.append(self._answer(self._ask(tool, {}), text))
        return self

    def call(self, name, **arguments):
        id = self._ask(name, arguments)
        sent = arguments if self.api == "anthropic" else json.dumps(arguments)
        result = self.tools.call(name, sent, messages=self.history)
        self.history.append(self._answer(id, result.text))
        return result

    def save(self, content, **arguments):
        """The id of the note that this saves."""
        result = self.call("save_note", content=content, **arguments)
        assert not result.is_error, result.text
        return re.search(r"\b[0-9a-f]{10}\b", result.text)[0]

    def _ask(self, name, arguments):
        id, encoded = f"call_{len(self.history)}", json.dumps(arguments)
        if self.api == "anthropic":
            message = {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": id, "name": name, "input": arguments}],
            }
        elif self.api == "openai":
            message = {"type": "function_call", "call_id": id, "name": name, "arguments": encoded}
        else:
            call = {"id": id, "type": "function", "function": {"name": name, "arguments": encoded}}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        self.history.append(message)
        return id

    def _answer(self, id, text):
        if self.api == "anthropic":
            return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]}
        if self.api == "openai":
            return {"type": "function_call_output", "call_id": id, "output": text}
        return {"role": "tool", "tool_call_id": id, "content": text}
