"""MCP over HTTP, through the SDK's own client."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from byheart import Memory


@asynccontextmanager
async def connected(url, token, mode):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_client_has_its_own_users_memory(server, home, mode):
    async def save_and_recall(user, role):
        async with connected(f"{server.url}/mcp?project=shop", server.token(role, user), mode) as client:
            assert len((await client.list_tools()).tools) == 5
            await asyncio.gather(*(client.call_tool("save_note", {"content": f"{user} has {n}."}) for n in range(10)))
            return (await client.call_tool("recall_notes", {})).content[0].text

    async def both():
        return await asyncio.gather(save_and_recall("ana", "agent"), save_and_recall("bob", "person"))

    anas, bobs = asyncio.run(both())
    assert (anas.count("ana has"), anas.count("bob has"), bobs.count("bob has"), bobs.count("ana has")) == (
        10,
        0,
        10,
        0,
    )
    with Memory(home, user="bob", project="shop") as memory:
        assert {(note.origin, note.project) for note in memory.notes()} == {("agent", "shop")}


def test_no_session_is_kept(server):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall_notes", "arguments": {}}}
    api = server.client("agent")
    response = api.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"})
    assert not response.json()["result"]["isError"] and "Mcp-Session-Id" not in response.headers
    assert api.get("/mcp").status_code == 405
