"""How the service says no: a status, a stable code, and a message that names the remedy."""

import json
import logging
from dataclasses import asdict, dataclass
from http import HTTPStatus

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from byheart.common import drafts
from byheart.errors import ByheartError, InvalidInputError, NotFoundError, SecretError, StorageError
from byheart.guard import secrets

_log = logging.getLogger("byheart.server")
_SHOWN = 5


class UnauthorizedError(ByheartError):
    """The token is missing, unknown, expired or revoked."""


class ForbiddenError(ByheartError):
    """Only a person's token may do this, or the request came from another site."""


class FloodError(ByheartError):
    """Too many requests. The same one may be sent again shortly."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a request failed. After a 429 or a 503, wait for `Retry-After` seconds and send it again."""

    error: str
    message: str


_ANSWERS: dict[type[Exception], tuple[int, str]] = {
    UnauthorizedError: (401, "unauthorized"),
    ForbiddenError: (403, "forbidden"),
    NotFoundError: (404, "not_found"),
    InvalidInputError: (422, "invalid_input"),
    SecretError: (422, "secret"),
    FloodError: (429, "too_many_requests"),
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


def problem(status: int, error: str, message: str) -> Response:
    return Response(json.dumps(asdict(Problem(error, message))), status, _HEADERS.get(status), "application/json")


def answer(error: Exception) -> Response:
    """The response for whatever was raised."""
    for kind, (status, code) in _ANSWERS.items():
        if isinstance(error, kind):
            return problem(status, code, str(error))
    if isinstance(error, RequestValidationError):
        return problem(422, "invalid_input", _mistakes(error))
    if isinstance(error, HTTPException):
        code = "too_large" if error.status_code == 413 else HTTPStatus(error.status_code).name.lower()
        response = problem(error.status_code, code, error.detail)
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, StorageError):  # whose paths and hosts are the operator's business
        _log.warning("%s", error)
        return problem(503, "unavailable", "The store is unavailable, and the server's log says why. Try again.")
    _log.error("A request failed.", exc_info=error)
    return problem(500, "internal", "This is a fault in byheart. Report it, with the traceback in the server's log.")


def _mistakes(error: RequestValidationError) -> str:
    """Without the values, which FastAPI would quote, secrets and all."""
    found = (f"{'.'.join(map(str, each['loc']))[:200]}: {each['msg']}." for each in error.errors()[:_SHOWN])
    return f"{secrets.redact(drafts.repaired(' '.join(found)))} Send JSON as /openapi.json describes."
