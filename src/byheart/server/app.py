"""The application: the routes, behind the gate."""

from collections.abc import Iterable
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

from byheart.core import Location
from byheart.server import api, pages, problems
from byheart.server.access import Door
from byheart.server.gate import LOOPBACK, Gate
from byheart.server.limits import Limits
from byheart.server.mcp import Endpoint


def create_app(home: Location, *, hosts: Iterable[str] = LOOPBACK, limits: Limits | None = None) -> FastAPI:
    """The service for every user of a home. It answers only to the names in `hosts`, on any port."""
    limits = limits or Limits()
    mcp = Endpoint(limits)
    app = FastAPI(
        title="byheart",
        summary="Long-term memory for AI agents.",
        version=version("byheart"),
        lifespan=lambda _: mcp.running(),
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # these two pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _refused, RequestValidationError: _refused},
    )
    app.state.door = Door(home, limits)
    app.add_middleware(Gate, hosts=hosts, limits=limits)
    app.include_router(api.router)
    app.routes.append(Route("/mcp", mcp, methods=["POST"]))
    app.include_router(pages.router)
    return app


async def _refused(request: Request, error: Exception) -> Response:
    return problems.answer(error)
