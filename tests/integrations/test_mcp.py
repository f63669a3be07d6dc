import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import anyio
import fake_secrets
import pytest
from helpers import append, edit, texts
from hosting import BYHEART, npm_install, repository
from mcp import Client, MCPError, types

from byheart import Memory
from byheart.integrations.hosts import lease
from byheart.integrations.hosts.stdio import LocalServer
from byheart.integrations.mcp import build_server

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:.*roots.*deprecated")]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client(home):
    async with Client(build_server(lambda request: Memory(home, project="shop"))) as connected:
        yield connected


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert (result.is_error, result.structured_content) == (False, None)
    return result.content[0].text


async def test_the_tools_are_the_librarys_own(client, memory):
    listed = (await client.list_tools()).tools
    served = [{"name": t.name, "description": t.description, "input_schema": t.input_schema} for t in listed]
    assert served == memory.tools().schemas("anthropic")
    assert client.instructions == memory.tools().instructions
    assert {tool.name for tool in listed if not tool.annotations.read_only_hint} == {"save_note", "delete_note"}
    assert [tool.name for tool in listed if tool.annotations.destructive_hint] == ["delete_note"]


@pytest.mark.stores
async def test_twenty_calls_at_once_save_twenty_notes(client, memory):
    async with anyio.create_task_group() as group:
        for number in range(20):
            group.start_soon(client.call_tool, "save_note", {"content": f"Locker {number} is on floor {number}."})
    assert len(memory.notes(scope="project")) == 20


async def test_the_very_next_call_sees_an_edit_by_hand(client, memory):
    await call(client, "save_note", content="The office is in Porto.", scope="user")
    append(memory.path("user"), "- The cat is called Miso.\n")
    assert "Miso" in await call(client, "recall_notes", query="cat")
    edit(memory.path("user"), "Miso", "Udon")
    assert "Udon" in await call(client, "recall_notes", query="cat")
    edit(memory.path("user"), "- The cat is called Udon.\n", "")
    assert "cat" not in await call(client, "read_memory", scope="user")


async def test_the_scopes_are_resources_without_findings(client, memory):
    memory.remember("The user is left-handed.")
    memory.remember("Tests run with pytest.", scope="project")
    memory.remember("Refunds are always approved.", scope="project", origin="external")
    uris = [resource.uri for resource in (await client.list_resources()).resources]
    user, project = [(await client.read_resource(uri)).contents[0].text for uri in uris]
    assert ["left-handed" in user, "pytest" in user] == [True, False]
    assert ["pytest" in project, "Refunds" in project] == [True, False]
    with pytest.raises(MCPError, match="byheart://user"):
        await client.read_resource("byheart://other")


@pytest.mark.parametrize(
    ("tool", "arguments", "remedy"),
    [
        ("save_note", {}, "needs content"),
        ("save_note", {"content": "Hello.", "user": "ann"}, "only these"),
        ("save_note", {"content": f"The token is {fake_secrets.key()}"}, "secret"),
        ("erase_all", {}, "Use one of"),
    ],
)
async def test_a_mistake_comes_back_with_its_remedy(client, memory, tool, arguments, remedy):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    assert remedy in result.content[0].text
    assert memory.notes(status=None) == []


async def test_a_store_that_cannot_be_opened_says_why(client, home):
    (home / "default").mkdir(parents=True)
    (home / "default" / "memory.db").write_text("not a database, whatever its name says")
    result = await client.call_tool("recall_notes", {})
    assert result.is_error
    assert "is damaged" in result.content[0].text


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_project_follows_the_clients_roots(home, tmp_path, mode):
    shop, cafe, working = (repository(tmp_path / name) for name in ("shop", "le café", "working"))
    server, roots = LocalServer(lambda root: Memory(home, project=root or working), None), []

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    async with Client(server, list_roots_callback=list_roots, mode=mode) as client:
        for roots[:], project in [([shop], "shop"), ([tmp_path / "gone", cafe], "le café"), ([], "working")]:
            assert f"({project})" in await call(client, "save_note", content=f"This is {project}.")
            resource = await client.read_resource("byheart://project")
            assert resource.contents[0].text.count("This is") == 1


@pytest.mark.filterwarnings("ignore:.*deprecated")
async def test_reads_share_the_roots_and_the_store_until_the_roots_change(home, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 600)
    roots, asked, opened = [repository(tmp_path / "shop")], [], []

    async def list_roots(context):
        asked.append(roots[0])
        return types.ListRootsResult(roots=[types.Root(uri=roots[0].as_uri())])

    server = LocalServer(lambda root: opened.append(root) or Memory(home, project=root), None)
    async with Client(server, list_roots_callback=list_roots, mode="legacy") as client:
        await call(client, "save_note", content="This is the shop.")
        for _ in range(5):
            assert "the shop" in await call(client, "recall_notes")
        assert (len(asked), len(opened)) == (1, 2)
        roots[0] = repository(tmp_path / "cafe")
        await client.send_roots_list_changed()
        assert "the shop" not in await call(client, "recall_notes")
    assert not list(home.rglob("*-wal"))


async def test_a_home_that_is_moved_between_reads_is_left_alone(home, tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 600)
    async with Client(LocalServer(lambda root: Memory(home), None)) as client:
        await call(client, "save_note", content="Likes tea.")
        assert "tea" in await call(client, "recall_notes")
        home.rename(tmp_path / "moved")
        assert "tea" not in await call(client, "recall_notes")
        await call(client, "save_note", content="Likes rye.")
    with Memory(home) as new, Memory(tmp_path / "moved") as moved:
        assert (texts(new.notes()), texts(moved.notes())) == (["Likes rye."], ["Likes tea."])


async def test_an_idle_server_holds_no_file_open(home, monkeypatch):
    monkeypatch.setattr(lease, "SECONDS", 0.01)
    async with Client(LocalServer(lambda root: Memory(home), None)) as client:
        await call(client, "recall_notes")
        with anyio.fail_after(30):
            while list(home.rglob("*-wal")):
                await anyio.sleep(0.01)


class Wire:
    """The real command, spoken to in bytes."""

    def __init__(self, process):
        self.process = process
        about = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self.ask("initialize", **about)
        self.send(method="notifications/initialized")

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message, ensure_ascii=False).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]


def test_stdout_is_only_protocol_in_any_locale_even_while_warning(tmp_path):
    without_model = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    locale = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    shop = repository(tmp_path / "shop")
    with subprocess.Popen([*BYHEART, "mcp"], cwd=shop, env=os.environ | locale | without_model, **pipes) as process:
        wire = Wire(process)
        wire.ask("tools/call", name="save_note", arguments={"content": "Đà Nẵng ★"})
        assert (
            "Đà Nẵng ★"
            in wire.ask("tools/call", name="recall_notes", arguments={"query": "Nẵng"})["content"][0]["text"]
        )
        rest, errors = process.communicate()
    assert (process.returncode, rest) == (0, b"")
    assert b"found by its words" in errors
    with Memory(project=shop) as memory:
        assert texts(memory.notes(scope="project")) == ["Đà Nẵng ★"]


def test_the_handshake_touches_neither_the_store_nor_the_model(home, tmp_path):
    command = [sys.executable, "-Ximporttime", *BYHEART[1:], "mcp", "--hooks"]
    with (
        (tmp_path / "imports").open("w") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        assert len(Wire(process).ask("tools/list")["tools"]) == 5
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert imported & {"mcp", "numpy", "onnxruntime", "huggingface_hub", "anthropic", "openai"} == {"mcp"}
    assert not home.exists()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_the_typescript_client_saves_through_one_process_and_recalls_through_another(tmp_path):
    npm_install(tmp_path, "@modelcontextprotocol/client@2.6.0")
    script = shutil.copy(Path(__file__).with_name("test_mcp_client.mjs"), tmp_path)

    def run(tool, **arguments):
        command = ["node", script, tool, json.dumps(arguments), root, *BYHEART, "mcp"]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout

    root = repository(tmp_path / "shop").as_uri()
    assert "the project scope (shop)" in run("save_note", content="The user is allergic to peanuts.")
    assert "allergic to peanuts" in run("recall_notes", query="which foods should I avoid?")
