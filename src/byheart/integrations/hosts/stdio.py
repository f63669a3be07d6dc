"""The MCP server that a host starts on this machine, and whose project is the folder that the host works in."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from byheart.common import extras
from byheart.integrations.hosts import calls
from byheart.integrations.hosts.scratch import Scratch
from byheart.integrations.mcp import MemoryServer, Request, on_thread
from byheart.memory import Memory
from byheart.tools.spec import ToolResult

with extras.needs("mcp"):
    import anyio
    from mcp import MCPError, types
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS

_PATIENCE = 5
_CALL_ID = "claudecode/toolUseId"


class LocalServer(MemoryServer):
    """`open_in` is given the client's folder, or None. `hooks` is where Claude Code's hooks, if installed, report."""

    def __init__(self, open_in: Callable[[Path | None], Memory], hooks: Scratch | None) -> None:
        super().__init__(lambda request: open_in(None))
        self._open_in, self._hooks = open_in, hooks

    async def answer(
        self, name: str, arguments: dict[str, Any], request: Request
    ) -> ToolResult | types.InputRequiredResult:
        roots = await _roots(request)
        if isinstance(roots, types.InputRequiredResult):
            return roots

        def call() -> ToolResult:
            with self._open_in(_folder(roots)) as memory:
                if self._hooks and name in calls.WRITING_TOOLS:
                    call_id = str((request.request_context.meta or {}).get(_CALL_ID))
                    return calls.call(memory.core, self._hooks, call_id, name, arguments)
                return memory.tools().call(name, arguments, messages=None)

        return await on_thread(call)


async def _roots(request: Request) -> list[types.Root] | types.InputRequiredResult:
    """Asked for with each call. In the stateless protocol that is done by having the client call again with them."""
    if not request.client_capabilities or request.client_capabilities.roots is None:
        return []
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        if request.input_responses is None:
            return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
        answer = request.input_responses.get("roots")
        return answer.roots if isinstance(answer, types.ListRootsResult) else []
    with anyio.move_on_after(_PATIENCE), suppress(MCPError):
        listed: types.ListRootsResult = await request.session.send_request(
            types.ListRootsRequest(), types.ListRootsResult
        )
        return listed.roots
    return []


def _folder(roots: list[types.Root]) -> Path | None:
    paths = (Path(url2pathname(urlsplit(str(root.uri)).path)) for root in roots)
    return next((path for path in paths if path.is_dir()), None)
