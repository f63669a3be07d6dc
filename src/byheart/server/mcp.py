"""MCP over streamable HTTP. It keeps no session, so any worker can answer any request."""

from contextlib import AbstractAsyncContextManager
from typing import cast

from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from byheart.integrations import mcp
from byheart.memory import Memory
from byheart.server.access import Caller
from byheart.server.limits import Limits


class Endpoint:
    def __init__(self, limits: Limits) -> None:
        server = mcp.build_server(_open, subscriptions=False)  # a subscription would be a request that never ends
        server.streamable_http_app(  # which makes the session manager
            stateless_http=True,
            json_response=True,
            max_request_body_size=limits.body,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the gate's job
        )
        self._manager = server.session_manager

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._manager.handle_request(scope, receive, send)


def _open(context: mcp.Request) -> Memory:
    request = cast(Request, context.request_context.request)
    caller: Caller = request.state.caller
    return caller.memory(request.query_params.get("project"))
