"""The OpenAI Agents SDK: a `Session` that keeps a conversation, and the five tools."""

import asyncio
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, cast

from byheart.common import drafts, extras, messages
from byheart.core import history, recording
from byheart.errors import InvalidInputError
from byheart.guard import notes as guard
from byheart.memory import Memory
from byheart.records import Turn
from byheart.store import sessions
from byheart.store.ledger import Ledger
from byheart.tools import Tools

with extras.needs("openai-agents"):
    from agents import (
        Agent,
        AgentHooks,
        FunctionTool,
        ModelResponse,
        RunContextWrapper,
        SessionSettings,
        Tool,
        TResponseInputItem,
    )
    from agents.handoffs import get_conversation_history_wrappers
    from agents.memory.session import SessionABC, await_session_mutation
    from agents.memory.session_settings import resolve_session_limit
    from agents.tool_context import ToolContext


class MemorySession(SessionABC):
    """A conversation kept as a byheart session: searchable, and without its secrets."""

    def __init__(self, memory: Memory, session_id: str, *, session_settings: SessionSettings | None = None) -> None:
        self._core = memory.core
        self.session_id = guard.name_of(session_id, "A session's id")
        self.session_settings = session_settings or SessionSettings()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        return await asyncio.to_thread(self._get, resolve_session_limit(limit, self.session_settings))

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(asyncio.to_thread(self._add, list(items)))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        """Drop the turns. That the session has read outside content stays known."""
        await await_session_mutation(asyncio.to_thread(self._clear))

    def _get(self, limit: int | None) -> list[TResponseInputItem]:
        with self._core.store.read() as ledger:
            turns = self._turns(ledger)
        start = 0 if limit is None else max(len(turns) - drafts.count_of(limit, "limit"), 0)
        return [cast(TResponseInputItem, turn.message) for turn in turns[start:]]

    def _add(self, items: list[TResponseInputItem]) -> None:
        ready = recording.prepared(map(_whole, items))
        with self._core.store.write() as ledger:
            ledger.begin("record")
            added = recording.record(ledger, self.session_id, self._core.project, ready, None)
        self._core.finder.absorb(len(added))

    def _pop(self) -> TResponseInputItem | None:
        with self._core.store.write() as ledger:
            if not (turns := self._turns(ledger)):
                return None
            sessions.truncate(ledger, self.session_id, turns[-1].position)
        return cast(TResponseInputItem, turns[-1].message)

    def _clear(self) -> None:
        with self._core.store.write() as ledger:
            sessions.truncate(ledger, self.session_id, 0)

    def _turns(self, ledger: Ledger) -> list[Turn]:
        return [turn for turn in sessions.turns(ledger, self.session_id) if not turn.id.startswith(history.OWN)]


def _whole(item: TResponseInputItem) -> messages.Message:
    """The item with all its fields. Its id does not name the turn: on Chat Completions, all items share one."""
    message = messages.read({"type": "message", **item})
    if "type" not in item:
        del message.body["type"]
    return message._replace(id=None)


def _hides_results(context: RunContextWrapper[Any], items: list[TResponseInputItem]) -> bool:
    """A handoff can filter out the tools' results, without which a run has no second step, or fold them into a text."""
    read, (folded, _) = messages.read_all(items), get_conversation_history_wrappers()
    if context.usage.requests and not any(message.results() for message in read):
        return True
    return any(message.role == "assistant" and folded in message.words for message in read)


@dataclass
class _Run:
    watch: Tools
    conversation: list[Any] = field(default_factory=list)


class MemoryTools(AgentHooks[Any]):
    """The five tools, and the hooks that show them the conversation: `Agent(tools=kit.tools, hooks=kit)`.

    It can serve many runs at once. With a `session`, they are all that one conversation.
    """

    instructions = Tools.instructions

    def __init__(self, memory: Memory, *, session: str | None = None, trusted: Iterable[str] = ()) -> None:
        self._core, self._session, self._trusted = memory.core, session, drafts.several(trusted, "trusted")
        self._runs: dict[int, _Run] = {}
        self.tools: list[Tool] = [
            FunctionTool(
                schema["name"], schema["description"], schema["parameters"], self._invoker(schema["name"]),
                strict_json_schema=False,
            )
            for schema in memory.tools(session=session, trusted=self._trusted).schemas("openai")
        ]  # fmt: skip

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        run = await self._run_of(context)
        run.conversation = list(input_items)
        if isinstance(context, ToolContext):  # another agent wrote this one's input, after reading who knows what
            run.conversation = []
            await asyncio.to_thread(run.watch.expose)
        elif _hides_results(context, input_items):
            await asyncio.to_thread(run.watch.expose)
        await asyncio.to_thread(run.watch.follow, run.conversation)

    async def on_llm_end(self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse) -> None:
        run = await self._run_of(context)
        run.conversation += response.output  # a hosted tool's result comes in the same reply as our call
        await asyncio.to_thread(run.watch.follow, run.conversation)

    async def _run_of(self, context: RunContextWrapper[Any]) -> _Run:
        key = id(context.usage)  # the one object that a run's hooks and tools share
        if key not in self._runs:
            watch = await asyncio.to_thread(Tools, self._core, self._session, self._trusted)
            self._runs.setdefault(key, _Run(watch))
            weakref.finalize(context.usage, self._runs.pop, key, None)
        return self._runs[key]

    def _invoker(self, name: str) -> Any:
        async def invoke(context: ToolContext[Any], arguments: str) -> str:
            run = await self._run_of(context)
            if not run.conversation:
                if getattr(context.agent, "hooks", None) is not self:
                    raise InvalidInputError("The memory tools cannot see the conversation. Give the agent hooks=kit.")
                await asyncio.to_thread(run.watch.expose)  # the run was resumed between the call and its result
            result = await asyncio.to_thread(run.watch.call, name, arguments, messages=run.conversation)
            return f"Error: {result.text}" if result.is_error else result.text

        return invoke
