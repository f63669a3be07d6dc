"""The five tools as a Pydantic AI toolset."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import Any

from byheart.common import drafts, extras
from byheart.common.messages import Body, Call
from byheart.memory import Memory
from byheart.tools import Tools
from byheart.tools.spec import Schema

with extras.needs("pydantic-ai"):
    from pydantic_ai import FunctionToolset, RunContext, Tool, ToolsetTool
    from pydantic_ai import messages as parts
    from pydantic_ai.exceptions import ToolFailed

_OUTPUT_TOOL = "final_result"  # by which a model gives structured output. Its result is a fixed acknowledgement.
_OUTSIDE: Body = {"role": "user", "content": [{"type": "file"}]}


class MemoryToolset(FunctionToolset[Any]):
    """The tools with their instructions. Without a `session`, each of the agent's conversations is its own."""

    def __init__(self, memory: Memory, *, session: str | None = None, trusted: Iterable[str] = ()) -> None:
        self._core, self._session = memory.core, session
        self._trusted = (_OUTPUT_TOOL, *drafts.several(trusted, "trusted"))
        tools = memory.tools(session=session, trusted=self._trusted)
        super().__init__(list(map(self._tool, tools.schemas("openai"))), id="byheart", instructions=tools.instructions)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        # At every step, since the history may be trimmed before a memory tool is called.
        await asyncio.to_thread(lambda: self._watch(ctx).follow(_conversation(ctx)))
        return await super().get_tools(ctx)

    def _tool(self, schema: Schema) -> Tool[Any]:
        def call(ctx: RunContext[Any], /, **arguments: Any) -> str:
            result = self._watch(ctx).call(schema["name"], arguments, messages=_conversation(ctx))
            if result.is_error:
                raise ToolFailed(result.text)
            return result.text

        about = schema["name"], schema["description"], schema["parameters"]
        return Tool.from_schema(call, *about, takes_ctx=True, strict=False)

    def _watch(self, ctx: RunContext[Any]) -> Tools:
        own = f"pydantic-ai:{ctx.conversation_id}" if ctx.conversation_id else None
        return Tools(self._core, self._session or own, self._trusted)


def _conversation(ctx: RunContext[Any]) -> list[Body]:
    return [body for message in ctx.messages for part in message.parts for body in _bodies(part)]


def _bodies(part: object) -> Iterator[Body]:
    """As much of a part as tells what the person typed, and whether outside content was read."""
    match part:
        case parts.UserPromptPart(content=content):
            yield from map(_from_user, [content] if isinstance(content, str) else content)
        case parts.SystemPromptPart(content=content):
            yield {"role": "system", "content": content}
        case parts.ToolCallPart():
            yield {"type": "function_call", "call_id": part.tool_call_id, "name": part.tool_name}
        case parts.ToolReturnPart():
            yield Call(part.tool_call_id, part.tool_name, None, "function_call").answer(part.model_response_str())
        case parts.NativeToolReturnPart() | parts.CompactionPart() | parts.DataCapabilityPart():
            yield _OUTSIDE
        case parts.CapabilityPart(source=source) if source.authority != "operator":  # it is sent as data too
            yield _OUTSIDE


def _from_user(content: object) -> Body:
    if isinstance(content, str | parts.TextContent):
        return {"role": "user", "content": content if isinstance(content, str) else content.content}
    seen_or_heard = isinstance(content, parts.ImageUrl | parts.AudioUrl | parts.VideoUrl | parts.CachePoint) or (
        isinstance(content, parts.BinaryContent) and (content.is_image or content.is_audio or content.is_video)
    )
    return {"role": "user", "content": ""} if seen_or_heard else _OUTSIDE
