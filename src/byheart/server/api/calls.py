"""From a request to a call of the caller's `Memory`."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import Depends, Query, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase
from pydantic import BaseModel, ConfigDict

from byheart.server.access import Caller
from byheart.server.rights import ServedMemory

_T = TypeVar("_T")


class Arguments(BaseModel):
    """A method's arguments. Only their types are checked here: the library has the rules and the defaults."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class Opener:
    def __init__(self, caller: Caller, project: str | None) -> None:
        self.caller, self._project = caller, project

    async def __call__(self, work: Callable[[ServedMemory], _T]) -> _T:
        """Open, work and close in one visit to a thread."""
        return await to_thread.run_sync(self._run, work)

    def _run(self, work: Callable[[ServedMemory], _T]) -> _T:
        with self.caller.memory(self._project) as memory:
            return work(memory)


class _Bearer(SecurityBase):
    """Describes the token to OpenAPI. The gate has checked it already."""

    model = HTTPBearer(description="From `byheart token create`. It alone decides the user.")
    scheme_name = "token"

    async def __call__(
        self, request: Request, project: Annotated[str | None, Query(description="The open project's name.")] = None
    ) -> Opener:
        return Opener(request.state.caller, project)


Call = Annotated[Opener, Depends(_Bearer())]
