"""Tokens, sites, sizes and floods."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest

from byheart import Memory, tokens
from byheart.server.limits import Limits
from byheart.server.logs import Discreet


def raw(server, head):
    """The status that a request gets while its body has yet to come."""
    with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2]))) as connection:
        connection.sendall(f"POST /v1/notes HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode())
        return int(connection.recv(100).split()[1])


def test_only_the_authorization_header_opens_the_api(server, home):
    anyone = server.client(None)
    assert anyone.get("/health").json() == {"status": "ok"}
    assert anyone.post("/mcp", headers={"Authorization": f"Bearer {tokens.NOBODYS}"}).status_code == 401
    assert raw(server, "Content-Length: 5") == 401
    assert not home.exists()
    token = server.token()
    response = anyone.get(f"/v1/me?token={token}", headers={"Cookie": f"token={token}", "Authorization": token})
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert anyone.get("/v1/me", headers={"Authorization": f"bearer {token}"}).headers["Cache-Control"] == "no-store"


@pytest.mark.stores
def test_a_revoked_token_stops_at_once_on_every_server(serve, memory):
    clients = [serve().client(None) for _ in range(2)]
    issued = tokens.create(memory)
    headers = {"Authorization": f"Bearer {issued.secret}"}
    assert [client.get("/v1/notes", headers=headers).status_code for client in clients] == [200, 200]
    tokens.revoke(memory, issued.token.id)
    assert [client.get("/v1/notes", headers=headers).status_code for client in clients] == [401, 401]


def test_other_sites_are_refused_everywhere(serve):
    server = serve(hosts=["127.0.0.1", "::1", "Memory.example.com"])
    api = server.client()
    for path in ("/", "/health", "/openapi.json", "/mcp", "/v1/me"):
        for host in ("evil.example", "127.0.0.1.evil.example", "127.0.0.1:1@evil.example", ""):
            assert api.get(path, headers={"Host": host}).status_code == 403
        for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
            assert api.get(path, headers={"Origin": origin}).status_code == 403
    for headers in (
        {"Origin": server.url},
        {"Origin": "null", "Sec-Fetch-Site": "same-origin"},
        {"Host": "[::1]:80"},
        {"Host": "memory.example.com", "Origin": "https://memory.example.com"},
    ):
        assert api.get("/v1/me", headers=headers).status_code == 200


def test_a_large_or_endless_body_is_refused(serve):
    server = serve(limits=Limits(body=1000, form=1000, patience=0.2))
    assert raw(server, "Content-Length: 1001") == 413
    assert raw(server, f"Content-Length: 5\r\nAuthorization: Bearer {server.token()}") == 408
    for path in ("/", "/v1/notes", "/mcp"):
        assert server.client().post(path, content=iter([b"x" * 600] * 2)).json()["error"] == "too_large"


def test_a_flood_shuts_out_only_its_sender(serve):
    server = serve(limits=Limits(rate=0.003, failures=0.003, burst=1000))
    loud, quiet, guesser = server.client(), server.client(), server.client(None)
    assert [loud.get("/v1/me").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert quiet.get("/v1/me").status_code == 200
    assert [guesser.get("/v1/me").status_code for _ in range(4)] == [401, 401, 401, 429]
    assert quiet.get("/v1/me").status_code == 200
    assert loud.get("/v1/me").headers["Retry-After"] == "1"


@pytest.mark.parametrize(("limits", "others"), [(Limits(at_once_each=2), 200), (Limits(at_once=2), 429)])
def test_requests_do_not_pile_up(serve, memory, limits, others):
    server = serve(limits=limits)
    api, other = server.client(), server.client(user="bo")
    with ThreadPoolExecutor(3) as pool:
        with memory.core.store.write():  # so that writers wait
            answers = as_completed([pool.submit(api.post, "/v1/notes/a/forget") for _ in range(3)])
            assert next(answers).result().status_code == 429
            assert other.get("/v1/me").status_code == others
        assert [answer.result().status_code for answer in answers] == [404, 404]
    assert api.get("/v1/me").status_code == 200


def test_a_failing_store_is_a_retryable_error_that_hides_its_place(server, home, caplog):
    api = server.client()
    (home / "default" / "memory.db").write_bytes(b"not a database" * 100)
    response = api.get("/v1/notes")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
    assert str(home) not in response.text
    assert "damaged" in caplog.text


def test_a_fault_is_logged_without_what_it_said(server, monkeypatch, caplog):
    monkeypatch.setattr(Memory, "recall", lambda _, query: {}[query])
    caplog.handler.setFormatter(Discreet())
    query = "peanuts"
    assert server.client().post("/v1/recall", json={"query": query}).json()["error"] == "internal"
    logging.getLogger("mcp.server").warning("Bad arguments: %s", query)
    assert "KeyError" in caplog.text and "mcp.server" in caplog.text and query not in caplog.text
