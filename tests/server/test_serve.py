"""`byheart serve` as a process: starting it, its log, and what breaks under it."""

import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from helpers import texts

from byheart import Memory, tokens
from byheart.cli import main

POSTGRES = Path(__file__).parents[2] / "scripts" / "postgres.sh"


@contextmanager
def serving(home, log, *options):
    command = [sys.executable, "-m", "byheart", "serve", "--home", str(home), "--port", "0", "--json", *options]
    with log.open("w") as stderr, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)


def token_for(home, user="ana", role="agent"):
    with Memory(home, user=user) as memory:
        return tokens.create(memory, role=role).secret


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_link_signs_in_and_the_log_holds_nothing_private(home, tmp_path):
    with serving(home, log := tmp_path / "log", "--link") as started:
        url, token = started["link"].split("/?token=")
        with client(url, token) as api:
            me = api.get("/v1/me").json()
            assert (me["user"], me["role"], bool(me["expires"])) == ("default", "person", True)
            assert api.get(started["link"], follow_redirects=True).is_success
            assert api.get("/v1/notes?topic=peanuts").is_success
            assert api.get("/v1/sessions/peanuts/turns").status_code == api.get("/peanuts").status_code == 404
            assert api.post("/v1/notes", json={"text": ["peanuts"]}).status_code == 422
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": ["peanuts"]}}
            assert "error" in api.post("/mcp", json=call, headers={"Accept": "application/json"}).json()
    assert url.startswith("http://127.0.0.1:")
    assert "GET /v1/sessions/{session}/turns 404" in (logged := log.read_text())
    assert "peanuts" not in logged and token[-48:] not in logged


def test_a_start_that_cannot_work_says_why(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for options, remedy in (
            ([], "another --port"),
            (["--host", "0.0.0.0"], "--allow-host"),
            (["--project", "shop"], "Drop --project"),
            (["--home", "mysql://127.0.0.1/memory"], "postgresql://"),
        ):
            assert main(["serve", "--port", port, *options])
            assert remedy in capsys.readouterr().err


class Load:
    """Clients that save, record and recall, and send each request again until it is acknowledged."""

    def __init__(self, home, url):
        self.home, self.url, self.stop = home, url, threading.Event()
        self.rounds = dict.fromkeys((f"user{number}" for number in range(4)), 0)
        self.failures = []

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(len(self.rounds)) as pool:
            self.clients = [pool.submit(self._work, user, token_for(self.home, user)) for user in self.rounds]
            try:
                self.progress()
                yield
                self.progress()
            finally:
                self.stop.set()
        self._check()

    def progress(self):
        goal = {user: done + 3 for user, done in self.rounds.items()}
        wait_for(lambda: self._all_alive() and all(self.rounds[user] >= goal[user] for user in goal))

    def _all_alive(self):
        return not any(each.done() and each.result() for each in self.clients)  # `result` raises what ended it

    def _work(self, user, token):
        with client(self.url, token) as api:
            for number in itertools.takewhile(lambda _: not self.stop.is_set(), itertools.count()):
                text = f"Ticket T{number} of {user} is open."
                turn = {"messages": [{"role": "user", "content": text}]}
                for _ in range(2):  # as after an answer that was lost on its way
                    self._send(api, "/v1/notes", json={"text": text})
                    self._send(api, "/v1/sessions/s/turns", json=turn, headers={"Idempotency-Key": str(number)})
                assert self._send(api, "/v1/recall", json={"query": text})[0]["text"] == text
                self.rounds[user] += 1

    def _send(self, api, path, **request):
        for _ in range(600):
            try:
                response = api.post(path, **request)
            except httpx.TransportError:
                self.failures.append("connection")
            else:
                if response.is_success:
                    return response.json()
                assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
                self.failures.append(response.json()["error"])
            time.sleep(0.1)
        raise AssertionError("The service never recovered.")

    def _check(self):
        self._all_alive()
        for user, done in self.rounds.items():
            with Memory(f"{self.home}?application_name=check", user=user) as memory:  # on fresh connections
                expected = [f"Ticket T{number} of {user} is open." for number in range(done)]
                assert texts(memory.notes()) == texts(memory.turns("s")) == expected


@pytest.mark.slow
def test_a_killed_worker_is_replaced_and_loses_nothing(postgres, tmp_path):
    with serving(postgres, log := tmp_path / "log", "--workers", "2") as started:
        assert started["link"] is None
        with (load := Load(postgres, started["url"])).running():
            os.kill(int(re.findall(r"\[(\d+)\] POST", log.read_text())[-1]), signal.SIGKILL)
            wait_for(lambda: log.read_text().count("startup complete") == 3)
    assert set(load.failures) == {"connection"}


@pytest.fixture
def own_postgres(new_database):  # which skips this where there is no PostgreSQL
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to the user that PostgreSQL runs as

        def control(verb):
            return subprocess.check_output([POSTGRES, verb, folder, port], text=True).strip()

        url = control("start")
        try:
            yield url, control
        finally:
            control("stop")


@pytest.mark.slow
def test_a_crash_of_postgresql_gives_retryable_errors_and_loses_nothing(own_postgres, tmp_path):
    url, control = own_postgres
    with serving(url, log := tmp_path / "log") as started, client(started["url"], "none") as anyone:
        with (load := Load(url, started["url"])).running():
            control("restart")
        assert anyone.get("/health").is_success
    assert set(load.failures) == {"unavailable"}
    assert "Ticket" not in log.read_text() and "Traceback" not in log.read_text()


@pytest.mark.slow
@pytest.mark.stores
def test_schemathesis_finds_no_fault(home, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(home, log := tmp_path / "log", "--rate", "10000") as started:
        command = [
            Path(sys.executable).with_name("schemathesis"), "run", f"{started['url']}/openapi.json", "--checks", checks,
            "--header", f"Authorization: Bearer {token_for(home, role='person')}", "--seed", "1",
            "--exclude-operation-id", "erase_all",  # it would end the token, and with it the test
            "--phases", "examples,fuzzing", "--max-examples", os.environ.get("BYHEART_TEST_EXAMPLES", "10"),
        ]  # fmt: skip
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "POST /v1/notes 200" in log.read_text()
