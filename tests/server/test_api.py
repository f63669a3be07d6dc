"""The REST API, as a person's program uses it."""

import fake_secrets
import pytest

from byheart import Memory

HELLO = [{"role": "user", "content": "I keep bees in Porto."}, {"role": "assistant", "content": "How many hives?"}]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def texts(response):
    return [item["text"] for item in ok(response)]


@pytest.mark.stores
def test_the_life_of_a_note(server):
    api = server.client()
    old = ok(api.post("/v1/notes", json={"text": "Lives in Berlin.", "topic": "home", "at": "2020-01-01"}))["note"]
    move = {"text": "Moved to Đà Nẵng ★", "replaces": old["id"]}
    new = ok(api.post("/v1/notes", json=move))["note"]
    assert (new["origin"], new["topic"]) == ("person", "home")
    assert ok(api.post("/v1/notes", json=move))["duplicate"]
    assert texts(api.post("/v1/recall", json={"query": "where do they live?"})) == [new["text"]]
    assert texts(api.post("/v1/recall", json={"query": "home", "as_of": "2021-01-01"})) == [old["text"]]
    assert new["text"] in ok(api.post("/v1/context"))["text"]

    path = f"/v1/notes/{new['id']}"
    assert texts(api.get(f"{path}/versions")) == texts(api.get("/v1/notes?status=any")) == [old["text"], new["text"]]
    assert texts(api.get("/v1/notes?status=any&offset=1&limit=1")) == [new["text"]]
    assert ok(api.patch(path, json={"pinned": True})) == new | {"pinned": True}
    assert ok(api.patch(path, json={"topic": None})) == new | {"pinned": True, "topic": None}
    assert ok(api.post(f"{path}/forget"))["status"] == "forgotten"
    assert ok(api.post(f"{path}/unforget"))["status"] == "active"
    ok(api.post(f"/v1/changes/{ok(api.get('/v1/changes'))[0]['id']}/undo"))
    assert ok(api.post(f"{path}/erase?dry_run=true"))["ids"] == [old["id"], new["id"]]
    assert ok(api.get(path))["status"] == "forgotten"
    ok(api.post(f"{path}/erase"))
    assert api.get(path).json()["error"] == "not_found"


@pytest.mark.stores
def test_a_session_is_recorded_once_however_often_it_is_sent(server):
    api, path = server.client(), "/v1/sessions/team%2Fchat 1"
    assert "Idempotency-Key" in api.post(f"{path}/turns", json={"messages": HELLO}).json()["message"]
    for key, added in (("a", 2), ("a", 0), ("b", 2)):
        assert (
            ok(api.post(f"{path}/turns", json={"messages": HELLO}, headers={"Idempotency-Key": key}))["added"] == added
        )
    assert ok(api.get(f"{path}/messages")) == HELLO * 2
    assert [turn["origin"] for turn in ok(api.get(f"{path}/turns"))] == ["person", "agent"] * 2
    assert [session["id"] for session in ok(api.get("/v1/sessions"))] == ["team/chat 1"]
    ok(api.post(f"{path}/compact", json={"summary": "They keep bees.", "keep": 4}))
    assert len(ok(api.get(f"{path}/messages"))) == 1
    ok(api.post(f"{path}/erase"))
    assert ok(api.get("/v1/sessions")) == []


@pytest.mark.stores
def test_the_token_alone_decides_the_user(server):
    ana, bo = server.client(user="ana"), server.client(user="bo")
    note = ok(ana.post("/v1/notes", json={"text": "Allergic to peanuts."}))["note"]
    assert ok(bo.get("/v1/me"))["user"] == "bo"
    assert ok(bo.post("/v1/recall?user=ana", json={"query": "peanuts"})) == []
    assert bo.post("/v1/recall", json={"query": "peanuts", "user": "ana"}).status_code == 422
    assert bo.get(f"/v1/notes/{note['id']}").status_code == 404
    ok(bo.post("/v1/erase-all"))
    assert bo.get("/v1/me").status_code == 401
    assert texts(ana.get("/v1/notes")) == [note["text"]]


def test_a_project_is_a_name_even_if_it_looks_like_a_path(server, home, tmp_path):
    api, name = server.client(), str(tmp_path / "elsewhere")
    saved = ok(api.post("/v1/batches", params={"project": name}, json=[{"text": "Use pnpm.", "scope": "project"}]))
    assert [saved[0]["note"]["project"]] == ok(api.get("/v1/projects")) == [name]
    assert texts(api.get("/v1/notes")) == []
    assert list(tmp_path.iterdir()) == [home]


def test_a_finding_waits_for_approval(server):
    api = server.client()
    note = ok(api.post("/v1/notes", json={"text": "The limit is 5.", "origin": "external"}))["note"]
    assert [(found["kind"], found["note"]) for found in ok(api.get("/v1/review"))] == [("finding", note)]
    assert ok(api.post(f"/v1/notes/{note['id']}/approve"))["origin"] == "person"


def test_a_models_tool_call_is_passed_through(server):
    api = server.client("agent")
    assert "input_schema" in ok(api.get("/v1/tools?api=anthropic"))["schemas"][0]
    call = {"arguments": {"content": "Keeps bees."}, "messages": HELLO}
    assert not ok(api.post("/v1/tools/save_note", json=call))["is_error"]
    assert ok(api.post("/v1/tools/save_note", json=call | {"arguments": "{"}))["is_error"]
    assert texts(api.get("/v1/notes")) == ["Keeps bees."]


@pytest.mark.stores
def test_an_export_can_be_imported(server):
    ana, bo = server.client(user="ana"), server.client(user="bo")
    rules = b"\xef\xbb\xbf## Build\r\n- Use pnpm, never npm.\r\n"
    assert ok(ana.post("/v1/import?name=AGENTS.md", content=rules))["notes"][0]["text"] == "Use pnpm, never npm."
    assert "- Use pnpm" in ana.get("/v1/export?format=markdown").text
    for known in (0, 1):
        assert ok(bo.post("/v1/import?name=all.jsonl", content=ana.get("/v1/export").content))["known"] == known
    assert ok(bo.get("/v1/notes")) == ok(ana.get("/v1/notes"))
    assert bo.post("/v1/import?name=a.json", content=b"{").json()["message"].startswith("a.json has broken JSON")
    assert bo.post("/v1/import?name=../a.md", content=rules).status_code == 422


def test_bad_input_is_explained_without_quoting_it(server):
    api, key = server.client(), fake_secrets.key()
    for body, error, words in (
        ({"text": f"The key is {key}"}, "secret", "not stored"),
        ({"text": [key]}, "invalid_input", "body.text"),
        ({"text": "a", key: 1}, "invalid_input", "not permitted"),
        ({"text": "a" * 8001}, "invalid_input", "Split it"),
        ({"text": "a", "at": "soon"}, "invalid_input", "2026-03-01"),
    ):
        response = api.post("/v1/notes", json=body)
        assert (response.status_code, response.json()["error"]) == (422, error)
        assert words in response.text and key not in response.text
    for body in (b"{", b"\xff", b'{"text": "\\ud800"}', b'{"\\ud800": 1}', b"[" * 100_000):
        assert api.post("/v1/notes", content=body, headers={"Content-Type": "application/json"}).is_client_error
    assert texts(api.get("/v1/notes")) == []


def test_the_description_mirrors_the_library(server):
    anyone = server.client(None)
    paths = ok(anyone.get("/openapi.json"))["paths"]
    operations = {each["operationId"]: each for path in paths.values() for each in path.values()}
    local = {"close", "path", "hold", "backup", "reembed", "check", "waiting", "dump"}
    assert {name for name in vars(Memory) if name[0] != "_"} - operations.keys() == local
    assert [name for name, each in operations.items() if "security" not in each] == ["health"]
    assert anyone.get("/docs").status_code == anyone.get("/redoc").status_code == 404
