"""One request of a person: their memory, what they sent, and the addresses that lead on from here."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args
from urllib.parse import parse_qsl, urlencode

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from byheart.core import Core
from byheart.errors import ByheartError, NotFoundError
from byheart.memory import Memory
from byheart.server import problems
from byheart.server.access import Caller, authenticate
from byheart.server.pages import door, render, wording
from byheart.upkeep import browsing

_PASSING = ("done", "change")  # parameters of a notice, which no link carries on


@dataclass
class Visit:
    request: Request
    form: dict[str, str]
    token: str
    memory: Memory

    def __post_init__(self) -> None:
        self.core: Core = self.memory.core
        self.project, self.query = self.memory.project, dict(self.request.query_params)
        self.id: str = self.request.path_params.get("id", "")
        self.root, self.proof = door.root_of(self.token), door.proof_of(self.token)
        self.path = self.request.url.path.removeprefix(self.root)

    @cached_property
    def projects(self) -> list[browsing.Project]:
        return browsing.projects(self.core)

    def number(self, name: str) -> int | None:
        given = self.form.get(name) or self.query.get(name, "")
        return int(given) if given.isdecimal() and len(given) < 10 else None

    def choice(self, name: str, allowed: Any) -> Any:
        return self.query[name] if self.query.get(name) in get_args(allowed) else None

    def window(self, size: int) -> browsing.Window:
        return browsing.Window(self.number("page") or 1, size)

    def url(self, path: str, /, **query: object) -> str:
        """An address within the open project, unless another is given."""
        given = {name: value for name, value in ({"project": self.project} | query).items() if value not in (None, "")}
        return self.root + path + (f"?{urlencode(given)}" if given else "")

    def here(self, path: str | None = None, /, **changed: object) -> str:
        """This address, with some of its parameters changed."""
        return self.url(path or self.path, **(self.query | dict.fromkeys(_PASSING) | changed))

    def back(self, otherwise: str, **notice: object) -> Response:
        """Return to the page that the form was on, which can only be one under the root."""
        path, _, query = self.form.get("back", "").partition("?")
        if not path.startswith(f"{self.root}/") or not path.removeprefix(self.root).replace("/", "x").isalnum():
            path, query = otherwise, ""
        return render.redirect(self.url(path.removeprefix(self.root), **(dict(parse_qsl(query)) | notice)))

    def show(self, template: str, *, status: int = 200, **values: Any) -> Response:
        notice, id = wording.NOTICES.get(self.query.get("done", "")), self.number("change")
        change = browsing.change(self.core, id) if notice and id else None
        return render.page(template, status=status, visit=self, notice=notice, change=change, **values)


Handler = Callable[[Visit], Response]


def endpoint(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def serve(request: Request) -> Response:
        form = await door.fields(request) if request.method == "POST" else {}
        return await run_in_threadpool(_admitted, handler, request, form)

    return serve


def _admitted(handler: Handler, request: Request, form: dict[str, str]) -> Response:
    if not (token := door.token_in(request)):
        return door.locked(None, typed=form.get("text", ""))
    if request.method == "POST" and not door.proves(form.get("proof", ""), token):
        return _trouble(token, 403, "That form did not come from this page, so nothing was changed.")
    try:
        caller = authenticate(request, token)
        if caller.role != "person":
            return door.shut(door.locked("That is an agent's token. Only a person's opens this page.", 403), token)
        with _opened(caller, request.query_params.get("project")) as memory:
            return handler(Visit(request, form, token, memory))
    except problems.UnauthorizedError:
        return door.shut(door.locked("That token is unknown, expired or revoked.", typed=form.get("text", "")), token)
    except ByheartError as error:
        return _trouble(token, *explained(error), typed=form.get("text", ""))


def _opened(caller: Caller, project: str | None) -> Memory:
    """Opening a project would create it, which following a link must not do."""
    if project:
        with caller.memory() as memory:
            if project not in memory.projects():
                raise NotFoundError("There is no project of that name. Choose one from the list beside your notes.")
    return caller.memory(project)


def explained(error: ByheartError) -> tuple[int, str]:
    """The status and the words that the API would give."""
    answer = problems.answer(error)
    return answer.status_code, json.loads(bytes(answer.body))["message"]


def _trouble(token: str, status: int, why: str, typed: str = "") -> Response:
    return render.page("trouble", status=status, why=why, typed=typed, root=door.root_of(token))


def nowhere(visit: Visit) -> Response:
    raise NotFoundError("There is no page at this address.")
