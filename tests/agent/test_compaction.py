import pytest
from scripted import APIS, Fail, Say, Scripted

from byheart.agent import Agent, ContextOverflowError
from byheart.agent.budget import clipped, size
from byheart.agent.compaction import split
from byheart.core.history import sendable

every_api = pytest.mark.parametrize("api", APIS)


def fetch(times: int) -> str:
    """Read a page."""
    return "A line of the page.\n" * times + "The end."


def fetches(*sizes):
    return Say("Reading.", calls=[("fetch", {"times": times}) for times in sizes], thinking=True)


def summaries(server):
    return [request for request in server.requests if not request.tools]


def within(server, limit):
    return all(request.tokens + request.max_tokens <= limit for request in server.requests)


def test_five_hundred_turns_stay_within_the_limit_and_the_first_is_found(memory):
    with (
        Scripted(then=Say("That is a fair point, and I have taken it in.", thinking=True)) as server,
        Agent(server.model("anthropic"), memory=memory, context_tokens=8000) as agent,
    ):
        agent.ask("My parrot is called Archimedes.")
        for number in range(249):
            agent.ask(f"Here is remark {number}, about the weather and the trains.")
        server.steps = [Say(calls=[("search_sessions", {"query": "what is my parrot called?"})])]
        agent.ask("What was the bird's name?")
    assert within(server, 8000) and len(summaries(server)) >= 2
    assert "Archimedes" not in server.requests[-2].text and "Archimedes" in server.requests[-1].results[0]


@every_api
def test_at_every_cut_each_result_follows_its_call(api):
    with Scripted(*[fetches(1, 2), fetches(3), "Read."] * 2) as server:
        agent = Agent(server.model(api), memory=None, tools=[fetch])
        agent.ask("One.")
        agent.ask("Two.")
    messages = server.requests[-1].messages
    tails = [split(messages, keep, keep)[1] for keep in range(0, size(messages), 10)]
    assert all(sendable(tail, altered=False) == tail for tail in tails)
    assert len(set(map(len, tails))) >= 6


@every_api
@pytest.mark.parametrize("remembers", [True, False])
def test_summaries_roll_and_recent_turns_stay_verbatim(memory, api, remembers):
    with (
        Scripted() as server,
        Agent(server.model(api), memory=memory if remembers else None, tools=[fetch]) as agent,
    ):
        assert not agent.compact()
        for number in range(3):
            server.steps = [fetches(1, 2), Say(f"Answer {number}.", thinking=True), f"Summary {number}."]
            agent.ask(f"Question {number}.")
            assert agent.compact()
        server.steps = ["Fine."]
        agent.ask("Last.")
    assert "Summary 0." in summaries(server)[1].text and "Summary 1." in summaries(server)[2].text
    first, *recent = map(str, server.requests[-1].messages)
    assert "Summary 2." in first and "<byheart-unverified>" in first
    assert "Answer 2." in recent[-2] and "Question 1." not in server.requests[-1].text


@every_api
def test_a_long_run_of_calls_is_compacted_on_the_way(memory, api):
    steps = [fetches(40 + 9 * number, 5, 30) for number in range(12)] + ["Read."]
    with (
        Scripted(then=lambda request: steps.pop(0) if request.tools else "So far, pages.") as server,
        Agent(server.model(api), memory=memory, tools=[fetch], context_tokens=6000) as agent,
    ):
        assert agent.ask("Read everything.").text == "Read."
    assert within(server, 6000) and len(summaries(server)) >= 3
    assert fetch(30) in server.requests[-1].results


@every_api
def test_a_huge_result_and_a_failing_summariser_lose_nothing(memory, api):
    steps, events = [fetches(5000), fetches(5000), "Read."], []
    with Scripted(then=lambda request: steps.pop(0) if request.tools else Fail(500)) as server:
        options = {"tools": [fetch], "context_tokens": 8000, "on_event": events.append}
        with Agent(server.model(api), memory=memory, **options) as agent:
            assert agent.ask("Read the long page.").text == "Read."
    assert within(server, 8000) and "warning" in [event.kind for event in events]
    assert "Read the long page." in server.requests[-1].text and "did not fit" in server.requests[-1].results[0]
    assert fetch(5000) in [turn.text for turn in memory.turns(agent.session)]


@every_api
def test_the_providers_overflow_lowers_the_limit(memory, api):
    memory.record("s", [{"role": role, "content": "Some words. " * 100} for role in ("user", "assistant") * 20])
    with Scripted(then="Fine.", limit=6000) as server, Agent(server.model(api), memory=memory, session="s") as agent:
        assert agent.ask("Are you there?").text == "Fine."
        assert "Are you there?" in server.requests[-1].text
        server.limit = 100
        with pytest.raises(ContextOverflowError):
            agent.ask("And now?")
        server.limit = 6000
        assert agent.ask("And now?").text == "Fine."


@pytest.mark.parametrize("line", ["plain ", "漢字", '"\n'])
def test_clipping_fits_and_leaves_no_block_open(line):
    text = clipped(f"<byheart-notes>\n{line * 5000}\n</byheart-notes>", 1000)
    assert 800 < size(text) <= 1000 and "</byheart-notes>" in text
