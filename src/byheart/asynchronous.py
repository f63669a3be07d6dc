"""`Memory` for asyncio: the same methods, each run on a worker thread."""

import asyncio
import functools
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar

from byheart.common.items import Record
from byheart.core import DEFAULT_USER, Location
from byheart.memory import Memory
from byheart.search.embedders import Embedder
from byheart.tools import Tools
from byheart.tools.spec import Api, Schema

_P = ParamSpec("_P")
_R = TypeVar("_R")
_S = TypeVar("_S")
_S_co = TypeVar("_S_co", covariant=True)
_PAGE = 100


class _Wrapper(Protocol[_S_co]):
    @property
    def sync(self) -> _S_co: ...


def _threaded(
    method: Callable[Concatenate[_S, _P], _R],
) -> Callable[Concatenate[_Wrapper[_S], _P], Coroutine[Any, Any, _R]]:
    """The method with its signature and docstring, as a coroutine of the wrapper."""

    async def call(self: _Wrapper[_S], /, *arguments: _P.args, **options: _P.kwargs) -> _R:
        return await asyncio.to_thread(lambda: method(self.sync, *arguments, **options))

    functools.update_wrapper(call, method)
    return call


class AsyncTools:
    """`Tools` whose `call` is awaited."""

    instructions = Tools.instructions

    def __init__(self, tools: Tools) -> None:
        self.sync = tools

    def schemas(self, api: Api) -> list[Schema]:
        return self.sync.schemas(api)

    def __contains__(self, name: object) -> bool:
        return name in self.sync

    def __iter__(self) -> Iterator[str]:
        return iter(self.sync)

    call = _threaded(Tools.call)


class AsyncMemory:
    """`Memory`, with its methods awaited. The store is opened by `async with`, or else by the first call.

    Cancelling a call stops the waiting, not the work: a write still happens whole, or not at all.
    """

    def __init__(
        self,
        home: Location | None = None,
        *,
        user: str = DEFAULT_USER,
        project: Location | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self._open = functools.partial(Memory, home, user=user, project=project, embedder=embedder)
        self._memory: Memory | None = None
        self._opening = threading.Lock()

    @property
    def sync(self) -> Memory:
        """The `Memory` underneath, for the adapters and for its `home`, `user` and `project`."""
        with self._opening:
            self._memory = self._memory or self._open()
            return self._memory

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(lambda: self.sync)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def tools(self, *, session: str | None = None, trusted: Iterable[str] = ()) -> AsyncTools:
        return AsyncTools(await _threaded(Memory.tools)(self, session=session, trusted=trusted))

    @asynccontextmanager
    async def hold(self, session: str) -> AsyncIterator[None]:
        stack = ExitStack()
        await asyncio.to_thread(lambda: stack.enter_context(self.sync.hold(session)))
        try:
            yield
        finally:
            await asyncio.to_thread(stack.close)

    async def dump(self) -> AsyncIterator[Record]:
        records = await _threaded(Memory.dump)(self)
        while page := await asyncio.to_thread(lambda: list(islice(records, _PAGE))):
            for record in page:
                yield record

    close = _threaded(Memory.close)
    remember = _threaded(Memory.remember)
    remember_many = _threaded(Memory.remember_many)
    record = _threaded(Memory.record)
    recall = _threaded(Memory.recall)
    context = _threaded(Memory.context)
    notes = _threaded(Memory.notes)
    get = _threaded(Memory.get)
    versions = _threaded(Memory.versions)
    sessions = _threaded(Memory.sessions)
    turns = _threaded(Memory.turns)
    projects = _threaded(Memory.projects)
    path = _threaded(Memory.path)
    messages = _threaded(Memory.messages)
    compact = _threaded(Memory.compact)
    update = _threaded(Memory.update)
    forget = _threaded(Memory.forget)
    unforget = _threaded(Memory.unforget)
    review = _threaded(Memory.review)
    waiting = _threaded(Memory.waiting)
    approve = _threaded(Memory.approve)
    changes = _threaded(Memory.changes)
    undo = _threaded(Memory.undo)
    erase = _threaded(Memory.erase)
    erase_session = _threaded(Memory.erase_session)
    erase_all = _threaded(Memory.erase_all)
    adopt = _threaded(Memory.adopt)
    backup = _threaded(Memory.backup)
    reembed = _threaded(Memory.reembed)
    check = _threaded(Memory.check)
