"""What every request passes before a route sees it: its site, its token, its size, and the worker's load."""

import asyncio
import logging
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byheart.server import problems
from byheart.server.access import authenticate
from byheart.server.limits import Limits
from byheart.server.problems import FloodError, ForbiddenError

LOOPBACK = ("localhost", "127.0.0.1", "::1")

_BEARER_ONLY = ("/v1/", "/mcp")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::\d+)?")
_log = logging.getLogger("byheart.requests")


def host_name(authority: str) -> str:
    """The name or address in `name:port` or `[address]:port`."""
    found = _HOST.fullmatch(authority.lower())
    return found[1] or found[2] if found else authority.lower()


def _check_size(size: int, room: int) -> None:
    if size > room:
        raise HTTPException(413, f"A request holds at most {room:,} bytes. Send it in parts.")


class Gate:
    def __init__(self, app: ASGIApp, hosts: Iterable[str], limits: Limits) -> None:
        self._app, self._hosts, self._limits = app, frozenset(map(host_name, hosts)), limits
        self._busy = 0
        self._busy_for: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if scope["path"].startswith(_BEARER_ONLY):
                    message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
            await send(message)

        try:
            await self._admit(Request(scope, receive), sending)
        except ClientDisconnect:
            return
        except Exception as error:  # and not raised again, since uvicorn would log its message
            response = problems.answer(error)
            if not status:
                await response(scope, receive, sending)
        # The route's pattern, never the URL, which may hold a token or a user's words.
        route = getattr(scope.get("route"), "path_format", "-")
        _log.info("%s %s %d %.1f ms", scope["method"][:7], route, status, 1000 * (time.perf_counter() - started))

    async def _admit(self, request: Request, send: Send) -> None:
        self._check_site(request)
        is_api = request.scope["path"].startswith(_BEARER_ONLY)
        room = self._limits.body if is_api else self._limits.form
        _check_size(int(request.headers.get("content-length", 0)), room)
        if not is_api:
            return await self._pass_on(request, room, send)
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        with self._place():
            secret = token.strip() if scheme.lower() == "bearer" else ""
            request.state.caller = caller = await to_thread.run_sync(authenticate, request, secret)
        with self._share(caller.user):
            return await self._pass_on(request, room, send)

    async def _pass_on(self, request: Request, room: int, send: Send) -> None:
        unread = [await self._body(request, room)]  # first, so that a slow sender takes up no place

        async def receive() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await request.receive()

        with self._place():
            await self._app(request.scope, receive, send)

    def _check_site(self, request: Request) -> None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if host_name(host) not in self._hosts:
            raise ForbiddenError("This server does not answer to that Host. Its operator can add it with --allow-host.")
        # A page that sends no referrer posts its own forms with the origin "null".
        own = origin == "null" and request.headers.get("sec-fetch-site") == "same-origin"
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}") and not own:
            raise ForbiddenError("Pages of other sites may not call this server. Call it from your own backend.")

    async def _body(self, request: Request, room: int) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(self._limits.patience):
                async for chunk in request.stream():
                    body += chunk
                    _check_size(len(body), room)
        except TimeoutError:
            raise HTTPException(408, "The body took too long to arrive. Send it again, or in parts.") from None
        return bytes(body)

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self._busy >= self._limits.at_once:
            raise FloodError("The server has too many requests in progress. Try again.")
        self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1

    @contextmanager
    def _share(self, user: str) -> Iterator[None]:
        if self._busy_for[user] >= self._limits.at_once_each:
            raise FloodError("This user has too many requests in progress. Wait for some, and try again.")
        self._busy_for[user] += 1
        try:
            yield
        finally:
            self._busy_for[user] -= 1
            if not self._busy_for[user]:
                del self._busy_for[user]
