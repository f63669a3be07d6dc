"""Anthropic's memory tool (`memory_20250818`), whose files are keyed notes."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from byheart.common import drafts, extras
from byheart.common.messages import read_all
from byheart.core.keyed import Keyed
from byheart.errors import ByheartError, InvalidInputError
from byheart.integrations.memory_files import Files
from byheart.memory import Memory
from byheart.records import Scope
from byheart.tools import Tools
from byheart.upkeep.echoes import FILE_TOOL

with extras.needs("anthropic"):
    from anthropic.lib.tools import ToolError
    from anthropic.lib.tools._beta_runner import BaseToolRunner
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types.beta import BetaCacheControlEphemeralParam, BetaMemoryTool20250818Command

Messages = Sequence[Any] | Callable[[], Iterable[Any]] | None

_STALE = (
    "The memory tool's messages lack the reply that called it, so outside content could go unseen. Append each reply "
    "before running its calls or, with a tool runner, pass messages=lambda: messages_of(runner)."
)


class MemoryTool(BetaAbstractMemoryTool):
    """The memory tool of one conversation.

    `messages` is the list that your loop appends to, a function that gives it, or None where it cannot be seen.
    With the SDK's tool runner, pass `lambda: messages_of(runner)`.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        messages: Messages,
        session: str | None = None,
        trusted: Iterable[str] = (),
        scope: Scope | None = None,
        cache_control: BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._messages = messages
        self._watch = Tools(memory.core, session, (FILE_TOOL, *drafts.several(trusted, "trusted")))
        self._files = Files(Keyed(memory.core, scope), self._watch)

    def call(self, input: object) -> str:
        """Run a command. A model's mistake raises `ToolError`, which the SDK's runner hands back to it."""
        self._follow()
        try:
            return self._files.run(input)
        except ByheartError as error:
            raise ToolError(str(error)) from None

    def execute(self, command: BetaMemoryTool20250818Command) -> str:
        return self.call(command.to_dict())

    view = create = str_replace = insert = delete = rename = execute

    def clear_all_memory(self) -> str:
        """Forget every file, as one change that can be undone."""
        return self._files.clear()

    def _follow(self) -> None:
        given = self._messages() if callable(self._messages) else self._messages
        conversation = read_all(given or ())
        latest = [message for message in conversation if message.role == "assistant"][-1:]
        if given is not None and not any(call.name == FILE_TOOL for reply in latest for call in reply.calls()):
            raise InvalidInputError(_STALE)
        self._watch.follow(message.body for message in conversation)
        if conversation and any(part.get("type") == "compaction" for part in conversation[0].parts()):
            self._watch.expose()  # what it summarises is gone, and may have been outside content


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """A `MemoryTool` for the SDK's async client."""

    def __init__(self, tool: MemoryTool) -> None:
        super().__init__(cache_control=tool.to_dict().get("cache_control"))
        self._tool = tool

    async def call(self, input: object) -> str:
        return await asyncio.to_thread(self._tool.call, input)

    async def execute(self, command: BetaMemoryTool20250818Command) -> str:
        return await self.call(command.to_dict())

    view = create = str_replace = insert = delete = rename = execute

    async def clear_all_memory(self) -> str:
        return await asyncio.to_thread(self._tool.clear_all_memory)


def messages_of(runner: BaseToolRunner[Any, Any, Any, Any]) -> list[Any]:
    """A tool runner's conversation so far, for which the SDK has no public name."""
    if runner._eager_tool_calls is not None:
        raise InvalidInputError("An eager tool runs before its reply can be seen. Leave run_tools_eagerly off.")
    return list(runner._thread.messages)
