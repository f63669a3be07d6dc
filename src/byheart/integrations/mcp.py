"""The five tools and the two scopes as an MCP server, for any transport."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib.metadata import version
from typing import Any

from byheart.common import extras
from byheart.errors import ByheartError
from byheart.memory import Memory
from byheart.tools import INSTRUCTIONS, definitions
from byheart.tools.spec import ToolResult

with extras.needs("mcp"):
    from anyio import to_thread
    from mcp import types
    from mcp.server import MCPServer
    from mcp.server.lowlevel.helper_types import ReadResourceContents
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError

Request = Context[Any, Any]
OpenMemory = Callable[[Request], AbstractContextManager[Memory]]

_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WRITES = {
    "save_note": types.ToolAnnotations(
        read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
    ),
    "delete_note": types.ToolAnnotations(
        read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
    ),
}
_SCOPES = {"user": "The notes that hold everywhere.", "project": "The notes of the open project."}
_SCHEME = "byheart://"


def build_server(open_memory: OpenMemory, **options: Any) -> MCPServer[Any]:
    """`open_memory` runs on a worker thread, for each tool call and resource read. `options` go to `MCPServer`."""
    return MemoryServer(open_memory, **options)


class MemoryServer(MCPServer[Any]):
    """The SDK's decorators would derive a second set of schemas and checks, so its four methods are overridden."""

    def __init__(self, open_memory: OpenMemory, **options: Any) -> None:
        options.setdefault("log_level", None)
        super().__init__("byheart", instructions=INSTRUCTIONS, version=version("byheart"), **options)
        self._open_memory = open_memory

    async def list_tools(self) -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                title=name.replace("_", " ").capitalize(),
                description=tool.description,
                input_schema=tool.parameters,
                annotations=_WRITES.get(name, _READS),
                _meta={"anthropic/alwaysLoad": True},  # or Claude Code shows its model only the name
            )
            for name, tool in definitions().items()
        ]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Request | None = None
    ) -> types.CallToolResult | types.InputRequiredResult:
        result = await self.answer(name, arguments, context or Context(mcp_server=self))
        if isinstance(result, types.InputRequiredResult):
            return result
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    async def list_resources(self) -> list[types.Resource]:
        return [
            types.Resource(uri=_SCHEME + scope, name=scope, description=about, mime_type="text/plain")
            for scope, about in _SCOPES.items()
        ]

    async def read_resource(
        self, uri: object, context: Request | None = None
    ) -> list[ReadResourceContents] | types.InputRequiredResult:
        scope = next((scope for scope in _SCOPES if str(uri) == _SCHEME + scope), None)
        if scope is None:
            raise ResourceNotFoundError(f"There is no such resource. Read {_SCHEME}user or {_SCHEME}project.")
        result = await self.answer("read_memory", {"scope": scope}, context or Context(mcp_server=self))
        if isinstance(result, types.InputRequiredResult):
            return result
        if result.is_error:
            raise ResourceError(result.text)
        return [ReadResourceContents(result.text, "text/plain")]

    async def answer(
        self, name: str, arguments: dict[str, Any], request: Request
    ) -> ToolResult | types.InputRequiredResult:
        def call() -> ToolResult:
            with self._open_memory(request) as memory:
                return memory.tools().call(name, arguments, messages=None)

        return await on_thread(call)


async def on_thread(call: Callable[[], ToolResult]) -> ToolResult:
    """Run a tool off the event loop. A store that cannot be opened is a result too, so that the user hears why."""
    try:
        return await to_thread.run_sync(call)
    except ByheartError as error:
        return ToolResult(str(error), is_error=True)
