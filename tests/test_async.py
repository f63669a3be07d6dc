"""`AsyncMemory` is `Memory`, awaited."""

import asyncio
import inspect
import subprocess
import sys
import threading

import pytest
from helpers import run_python, texts

from byheart import AsyncMemory, InvalidInputError, Memory, NotFoundError, StorageError


def test_it_has_every_method_with_the_same_parameters():
    for name in ["__init__", *(name for name in vars(Memory) if not name.startswith("_"))]:
        ours, theirs = (inspect.signature(getattr(kind, name)).parameters for kind in (AsyncMemory, Memory))
        assert ours == theirs, name


def test_importing_byheart_does_not_load_asyncio():
    code = "import sys, byheart; print('asyncio' in sys.modules, byheart.AsyncMemory.__name__)"
    assert run_python(code).split() == ["False", "AsyncMemory"]


@pytest.mark.stores
def test_saving_finding_and_the_tools(home):
    async def main():
        async with AsyncMemory(home, project="shop") as memory:
            await asyncio.gather(*(memory.remember(f"Service {n} listens on port {8000 + n}.") for n in range(8)))
            assert texts(await memory.recall("port 8003", limit=1)) == ["Service 3 listens on port 8003."]
            tools = await memory.tools(session="monday")
            assert "save_note" in tools and len(tools.schemas("openai")) == len(list(tools))
            assert not (await tools.call("save_note", {"content": "We use pnpm."}, messages=[])).is_error
            assert [record async for record in memory.dump()] == list(memory.sync.dump())
            with pytest.raises(NotFoundError):
                await memory.get("nothing")
            async with memory.hold("monday"):
                with pytest.raises(StorageError):
                    async with memory.hold("monday"):
                        pass
            async with memory.hold("monday"):
                assert len(await memory.notes()) == 9

    asyncio.run(main())


def test_the_loop_runs_while_a_call_waits():
    released = threading.Event()

    def items():
        assert released.wait(30)
        yield "We use pnpm."

    async def main():
        async with AsyncMemory() as memory:
            asyncio.get_running_loop().call_soon(released.set)
            return await memory.remember_many(items())

    assert len(asyncio.run(main())) == 1


def test_a_bad_argument_fails_on_opening():
    with pytest.raises(InvalidInputError):
        asyncio.run(AsyncMemory(user="").__aenter__())


@pytest.mark.slow
def test_a_type_checker_sees_the_signatures(tmp_path):
    code = """import byheart
async def main(memory: byheart.AsyncMemory) -> None:
    reveal_type(await memory.recall("x", limit=1))
    await memory.remember("x", scope="world")
"""
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "-c", code]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "list[byheart.records.Hit]" in said and 'Argument "scope"' in said and "Found 1 error" in said
