"""The tools of one agent: the memory's five, and the caller's functions."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from inspect import iscoroutinefunction
from typing import Any

from byheart.common import drafts
from byheart.common.messages import Body, Call
from byheart.errors import ByheartError, InvalidInputError
from byheart.guard import secrets
from byheart.guard.trust import is_memory_tool
from byheart.tools import Tools
from byheart.tools.spec import Api, Schema, Tool, ToolResult

MAX_RESULT = 500_000  # characters

# These run first, one at a time. So a note does not count as written after reading what was only asked for beside it,
# and a question to the person comes from the thread that Ctrl-C reaches.
_IN_TURN = {"save_note": 0, "delete_note": 0, "write_file": 1}
_THREADS = 8


def described(call: Call) -> str:
    arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)
    return f"{call.name} {arguments}"


class Toolbox:
    def __init__(self, functions: Iterable[Callable[..., Any]], memory_tools: Tools | None, api: Api) -> None:
        self._memory_tools = memory_tools
        self._own: dict[str, Tool] = {}
        for tool in map(Tool, functions):
            if tool.name in self._own or is_memory_tool(tool.name) or not tool.name.isidentifier():
                raise InvalidInputError(f"A tool cannot be called {tool.name}. Give the function a name of its own.")
            if iscoroutinefunction(tool.function):
                raise InvalidInputError(f"{tool.name} is async. Wrap it in a plain function that calls asyncio.run.")
            self._own[tool.name] = tool
        self.schemas: list[Schema] = memory_tools.schemas(api) if memory_tools else []
        self.schemas += [tool.schema(api) for tool in self._own.values()]

    def run(self, calls: Sequence[Call], conversation: Sequence[Body]) -> Iterator[tuple[Call, ToolResult]]:
        """Each call with its result, as soon as it has one."""
        together = [call for call in calls if call.name not in _IN_TURN]
        for call in sorted((call for call in calls if call.name in _IN_TURN), key=lambda call: _IN_TURN[call.name]):
            yield self._run(call, conversation)
        if len(together) == 1:
            yield self._run(together[0], conversation)
            return
        pool = ThreadPoolExecutor(_THREADS)
        try:
            for future in as_completed([pool.submit(self._run, call, conversation) for call in together]):
                yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a slow tool

    def _run(self, call: Call, conversation: Sequence[Body]) -> tuple[Call, ToolResult]:
        if self._memory_tools and call.name in self._memory_tools:
            # The session already knows whether it has read outside content. Only a save asks what the person typed.
            messages = conversation if call.name == "save_note" else []
            return call, self._memory_tools.call(call.name, call.arguments, messages=messages)
        result = self._run_own(call)
        rest = f"\n[Cut off after {MAX_RESULT:,} characters.]" * (len(result.text) > MAX_RESULT)
        return call, ToolResult(secrets.redact(drafts.repaired(result.text[:MAX_RESULT])) + rest, result.is_error)

    def _run_own(self, call: Call) -> ToolResult:
        if not (tool := self._own.get(call.name)):
            names = ", ".join([*(self._memory_tools or ()), *self._own]) or "none"
            return ToolResult(f"There is no such tool. The tools are: {names}.", is_error=True)
        try:
            value = tool.function(**tool.checked(call.arguments))
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        except ByheartError as error:
            return ToolResult(str(error), is_error=True)
        except Exception as error:  # whatever a tool raises is its result, which the model and the trace both see
            return ToolResult(f"{call.name} failed with {type(error).__name__}: {error}", is_error=True)
        return ToolResult(text or "(no output)")
