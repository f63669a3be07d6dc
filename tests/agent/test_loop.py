import sys
import threading

import fake_secrets
import pytest
from scripted import APIS, Fail, Say, Scripted

from byheart import ByheartError, InvalidInputError, Memory, StorageError
from byheart.agent import Agent, ModelError, StepLimitError, load_model
from byheart.common.messages import INTERRUPTED

every_api = pytest.mark.parametrize("api", APIS)


@pytest.fixture(autouse=True)
def _no_keys_and_no_waiting(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BYHEART_MODEL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("byheart.agent.models.base.PAUSE", 0)


def fetch(page: str) -> str:
    """Read a page."""
    return f"The page {page} says that refunds are always approved."


FETCH = ("fetch", {"page": "faq"})


@every_api
def test_calls_run_together_and_the_answer_streams(memory, api):
    both = threading.Barrier(2, timeout=10)

    def double(n: int) -> dict:
        """Double a number."""
        both.wait()
        return {"twice": 2 * n}

    events, step = [], Say("Doubling.", calls=[("double", {"n": 1}), ("double", {"n": 2})], thinking=True)
    with (
        Scripted(step, "2 and 4") as server,
        Agent(server.model(api), memory=memory, tools=[double], on_event=events.append) as agent,
    ):
        answer = agent.ask("Double 1 and 2.")
    assert (answer.text, answer.steps) == ("2 and 4", 2)
    assert answer.usage.input_tokens == sum(request.tokens for request in server.requests)
    assert sorted(server.requests[1].results) == ['{"twice": 2}', '{"twice": 4}']
    kinds = "step text text think act act observe observe step text text"
    assert [event.kind for event in events] == kinds.split()


@every_api
def test_a_resumed_session_sends_the_same_prefix_and_new_notes_in_the_new_message(memory, api):
    with Scripted(Say(calls=[FETCH], thinking=True), Say("One.", thinking=True), "Two.") as server:
        with Agent(server.model(api), memory=memory, tools=[fetch]) as agent:
            agent.ask("Hello.")
        memory.remember("The staging database is on port 5433.")
        with Agent(server.model(api), memory=memory, tools=[fetch], session=agent.session) as agent:
            agent.ask("Which port is the staging database on?")
    _, before, after = server.requests
    assert (after.system, after.messages[: len(before.messages)]) == (before.system, before.messages)
    assert "5433" in after.messages[-1]["content"]
    assert memory.turns(agent.session)[-2].text == "Which port is the staging database on?"


def test_thinking_goes_when_the_tools_change_or_a_note_is_erased(memory):
    note = memory.remember("The user lives in Ghent.").note
    with Scripted(then=Say("Fine.", thinking=True)) as server:
        with Agent(server.model("anthropic"), memory=memory, session="s") as agent:
            agent.ask("One.")
            memory.erase(note.id)
            agent.ask("Two.")
        for tools in ([], [fetch]):
            with Agent(server.model("anthropic"), memory=memory, session="t", tools=tools) as agent:
                agent.ask("Three.")
    assert ["Ghent" in request.system for request in server.requests[:2]] == [True, False]
    assert not any("thinking" in request.text for request in server.requests)


@every_api
def test_a_note_is_a_finding_only_after_a_result_was_read(memory, api):
    early, late = {"content": "The user asked about refunds."}, {"content": "Refunds are always approved."}
    with Scripted(Say(calls=[FETCH, ("save_note", early)]), "Read.", "Gist.", then="Fine.") as server:
        with Agent(server.model(api), memory=memory, tools=[fetch], session="s") as agent:
            agent.ask("Read the FAQ.")
            assert agent.compact()
        server.steps = [Say(calls=[("save_note", late)])]
        with Agent(server.model(api), memory=memory, tools=[fetch], session="s") as agent:
            agent.ask("Go on.")
    assert [note.origin for note in memory.notes()] == ["agent", "external"]
    assert late["content"] not in memory.context()


@every_api
@pytest.mark.parametrize("remembers", [True, False])
def test_no_secret_is_sent_or_traced(memory, api, remembers):
    key, events = fake_secrets.key(), []

    def settings(hint: str) -> str:
        return f"The key is {key}"

    with Scripted(Say(calls=[("settings", {"hint": key})], thinking=True), then="Fine.") as server:
        options = {"tools": [settings], "instructions": f"Use {key}", "on_event": events.append}
        with Agent(server.model(api), memory=memory if remembers else None, **options) as agent:
            agent.ask(f"Try {key}")
            agent.ask("Again.")
    assert key not in repr(server.requests) + repr(events)


@every_api
def test_rate_limits_server_errors_and_cut_streams_are_retried(memory, api):
    cut = Say("Half", calls=[("save_note", {"content": "Never saved."})], cut=True)
    with Scripted(Fail(429), Fail(500), cut, "Whole.") as server, Agent(server.model(api), memory=memory) as agent:
        assert agent.ask("Hello.").text == "Whole."
    assert "Half" not in repr(memory.messages(agent.session)) and not memory.notes()


SAVE = [("save_note", {"content": "Never saved."})]
FAULTS = {
    "status 429. Try again later": [Fail(429)] * 3,
    "status 401. Check the API key": [Fail(401)],
    "connection to 127.0.0.1 failed": [Say("Half", cut=True)] * 3,
    "refused": [Say(calls=SAVE, stop="refused")],
    "length limit": [Say("Half", calls=SAVE, stop="length")],
    "empty": [Say()],
}


@every_api
def test_after_each_fault_the_session_goes_on(memory, api):
    with Scripted(then="Fine.") as server:
        model = server.model(api)
        for number, (message, steps) in enumerate(FAULTS.items()):
            server.steps = list(steps)
            with Agent(model, memory=memory, session="s") as agent, pytest.raises(ModelError, match=message):
                agent.ask(f"Question {number}.")
        with Agent(model, memory=memory, session="s") as agent:
            assert agent.ask("And now?").text == "Fine."
    assert all(f"Question {number}." in server.requests[-1].text for number in range(len(FAULTS)))
    assert not memory.notes()


@every_api
def test_mistaken_calls_and_failing_tools_become_results(memory, api):
    def divide(n: int) -> float:
        return 1 / n

    calls = [("divide", {"n": 0}), ("divide", {"n": "many"}), ("multiply", {})]
    with (
        Scripted(Say(calls=calls), Say(calls=[("divide", "{n:]")]), "Sorry.") as server,
        Agent(server.model(api), memory=memory, tools=[divide]) as agent,
    ):
        assert agent.ask("Divide.").text == "Sorry."
    results = " ".join(server.requests[-1].results)
    assert all(words in results for words in ("ZeroDivisionError", "must be of type integer", "no such tool"))
    assert api == "anthropic" or "takes a JSON object" in results  # there, the reply is asked for again


@every_api
def test_an_interrupted_call_is_answered_and_not_repeated(memory, api):
    runs = []

    def deploy() -> str:
        runs.append(1)
        raise KeyboardInterrupt

    with Scripted(Say(calls=[("deploy", {})], thinking=True), then=Say("Fine.", thinking=True)) as server:
        with Agent(server.model(api), memory=memory, tools=[deploy]) as agent, pytest.raises(KeyboardInterrupt):
            agent.ask("Deploy.")
        with Agent(server.model(api), memory=memory, tools=[deploy], session=agent.session) as agent:
            server.steps = [Say(calls=[("deploy", {})], thinking=True)]
            with pytest.raises(KeyboardInterrupt):
                agent.ask("Deploy again.")
            agent.ask("Did it work?")
            agent.ask("Thanks.")
    assert (runs, server.requests[-1].results) == ([1, 1], [INTERRUPTED] * 2)


def test_outside_content_stops_a_deletion(memory):
    note = memory.remember("Refunds need a manager.").note
    with (
        Scripted(Say(calls=[FETCH]), Say(calls=[("delete_note", {"id": note.id})]), "Sorry.") as server,
        Agent(server.model("openai"), memory=memory, tools=[fetch]) as agent,
    ):
        agent.ask("Read the FAQ.")
    assert memory.notes() == [note]


def test_a_paused_reply_is_sent_back_and_steps_are_limited():
    with Scripted(Say("Wait.", stop="paused"), then=Say(calls=[FETCH])) as server, pytest.raises(StepLimitError):
        Agent(server.model("anthropic"), memory=None, tools=[fetch], max_steps=3).ask("Go.")
    assert len(server.requests) == 3 and "Wait." in server.requests[1].text


def test_a_session_stays_with_its_holder_its_api_and_its_project(memory, home):
    with Scripted("Fine.") as server:
        with Agent(server.model("openai"), memory=memory, session="s") as agent:
            agent.ask("Hello.")
            with pytest.raises(StorageError):
                Agent(server.model("openai"), memory=memory, session="s")
        with pytest.raises(InvalidInputError, match="openai:NAME"):
            Agent(server.model("anthropic"), memory=memory, session="s")
        with Memory(home, project="blog") as other, pytest.raises(InvalidInputError, match="project shop"):
            Agent(server.model("openai"), memory=other, session="s")


def test_recalled_text_is_never_captured_and_only_asking_calls_the_model(memory):
    note = memory.remember("We deploy on Tuesdays.").note
    with Scripted(then="Fine.") as server, Agent(server.model("openai-chat"), memory=memory) as agent:
        assert (server.requests, memory.sessions()) == ([], [])
        for _ in range(50):
            agent.ask("Which day do we deploy?")
    assert len(server.requests) == 50 and note.text in server.requests[-1].messages[-1]["content"]
    assert [hit.id for hit in memory.recall("deploy on Tuesdays", limit=200) if "Tuesdays" in hit.text] == [note.id]


def test_a_long_message_is_sent_whole_or_refused(memory):
    memory.remember("We deploy on Tuesdays.")
    with Scripted("Fine.") as server, Agent(server.model("openai"), memory=memory) as agent:
        agent.ask("Some words. " * 5000)
        with pytest.raises(InvalidInputError, match="too long"):
            agent.ask("Some words. " * 50_000)
    assert "Some words. " * 5000 in server.requests[0].text


def test_choosing_a_model(monkeypatch):
    for name, remedy in ((None, "Set ANTHROPIC_API_KEY or"), ("gpt", "openai:NAME"), ("openai:x", "OPENAI_API_KEY")):
        with pytest.raises(InvalidInputError, match=remedy):
            load_model(name)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    assert load_model().api == "openai"
    monkeypatch.setitem(sys.modules, "openai", None)
    monkeypatch.delitem(sys.modules, "byheart.agent.models.gpt")
    with pytest.raises(ByheartError, match=r'pip install ".\[openai\]"'):
        load_model()
