"""The MCP server that a host starts on this machine, and whose project is the folder that the host works in."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from byheart.common import extras
from byheart.integrations.hosts import calls
from byheart.integrations.hosts.lease import Lease
from byheart.integrations.hosts.scratch import Scratch
from byheart.integrations.mcp import MemoryServer, Request, on_thread
from byheart.memory import Memory
from byheart.tools.spec import ToolResult

with extras.needs("mcp"):
    import anyio
    from mcp import MCPError, types
    from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS

_PATIENCE = 5
_CALL_ID = "claudecode/toolUseId"


class LocalServer(MemoryServer):
    """`open_in` is given the client's folder, or None. `hooks` is where Claude Code's hooks, if installed, report."""

    def __init__(self, open_in: Callable[[Path | None], Memory], hooks: Scratch | None) -> None:
        super().__init__(lambda request: open_in(None), lifespan=self._lifespan, middleware=[self._listen])
        self._open_in, self._hooks, self._lease = open_in, hooks, Lease(open_in)
        self._known_roots: list[types.Root] | None = None
        self._root_changes = 0

    @asynccontextmanager
    async def _lifespan(self, server: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._lease.end()

    async def _listen(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        if ctx.method in ("initialize", "notifications/roots/list_changed"):
            self._known_roots, self._root_changes = None, self._root_changes + 1
        return await call_next(ctx)

    async def answer(
        self, name: str, arguments: dict[str, Any], request: Request
    ) -> ToolResult | types.InputRequiredResult:
        """A write takes nothing from earlier calls, so it never lands in a project or a file that has been left."""
        writes = name in calls.WRITING_TOOLS
        roots = await self._roots(request) if writes or self._known_roots is None else self._known_roots
        if isinstance(roots, types.InputRequiredResult):
            return roots

        def call() -> ToolResult:
            with (self._open_afresh if writes else self._lease.reading)(_folder(roots)) as memory:
                if self._hooks and writes:
                    call_id = str((request.request_context.meta or {}).get(_CALL_ID))
                    return calls.call(memory.core, self._hooks, call_id, name, arguments)
                return memory.tools().call(name, arguments, messages=None)

        return await on_thread(call)

    def _open_afresh(self, folder: Path | None) -> Memory:
        self._lease.end()
        return self._open_in(folder)

    async def _roots(self, request: Request) -> list[types.Root] | types.InputRequiredResult:
        """The stateless protocol has the client call again with them, and announces no changes, so none are kept."""
        if not request.client_capabilities or (offered := request.client_capabilities.roots) is None:
            return []
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            if request.input_responses is None:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            answer = request.input_responses.get("roots")
            return answer.roots if isinstance(answer, types.ListRootsResult) else []
        changes = self._root_changes
        with anyio.move_on_after(_PATIENCE), suppress(MCPError):
            listed: types.ListRootsResult = await request.session.send_request(
                types.ListRootsRequest(), types.ListRootsResult
            )
            if offered.list_changed and changes == self._root_changes:
                self._known_roots = listed.roots
            return listed.roots
        return []


def _folder(roots: list[types.Root]) -> Path | None:
    paths = (Path(url2pathname(urlsplit(str(root.uri)).path)) for root in roots)
    return next((path for path in paths if path.is_dir()), None)
