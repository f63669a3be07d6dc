"""The REST API. Each route calls the `Memory` method of its name, and has no rule of its own."""

from typing import Any, Literal

from fastapi import APIRouter, Request

from byheart import tokens
from byheart.server.api import notes, sessions, store
from byheart.server.problems import Problem

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The token is missing, unknown, expired or revoked.",
    403: "Only a person's token may do this.",
    404: "No note, session or change has that id.",
    413: "The body is too large.",
    422: "An argument is not acceptable, or holds a secret. Nothing was changed.",
    429: "Too many requests. Send it again after `Retry-After` seconds.",
    503: "The store is unavailable. Send it again after `Retry-After` seconds.",
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": meaning} for status, meaning in _REFUSALS.items()
}

router = APIRouter()
for _part in (notes, sessions, store):
    router.include_router(_part.router, responses=_RESPONSES)


@router.get("/health", tags=["store"], responses={503: _RESPONSES[503]})
def health(request: Request) -> dict[str, Literal["ok"]]:
    """Whether this worker can reach its database. It needs no token."""
    tokens.verify(request.app.state.door.home, tokens.NOBODYS)
    return {"status": "ok"}
