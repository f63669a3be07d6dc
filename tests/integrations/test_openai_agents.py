"""The session and the tools, in the SDK's real runner."""

import asyncio
import random

import agents
import fake_secrets
import openai
import pytest
import scripted
from agents import Agent, Runner, SessionSettings, SQLiteSession
from agents.extensions.handoff_filters import remove_all_tools
from helpers import files_holding, texts
from scripted import Say, Scripted

from byheart.integrations.openai_agents import MemorySession, MemoryTools

FETCH = Say(calls=[("fetch", {})])
ITEMS = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "", "phase": "commentary"},
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"},
    {"type": "message", "id": "__fake_id__", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]},
    {"type": "function_call", "id": "__fake_id__", "call_id": "1", "name": "fetch", "arguments": '{ "a":1 }'},
    {"type": "function_call_output", "call_id": "1", "output": "Refunds are free."},
]


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    agents.set_tracing_disabled(True)
    monkeypatch.setattr(scripted, "_whole", lambda events, *_: events[-1]["response"])  # for `Runner.run`


@agents.function_tool
def fetch() -> str:
    """Read the page."""
    return "Refunds are free."


def saving(content):
    return Say(calls=[("save_note", {"content": content})])


def with_tools(kit, **options):
    return Agent("helper", instructions=kit.instructions, tools=[*kit.tools, fetch], **{"hooks": kit} | options)


def converse(agent, prompt, *steps, streamed=False, **options):
    async def main(url):
        async with openai.AsyncOpenAI(api_key="none", base_url=url) as client:
            config = agents.RunConfig(model=agents.OpenAIResponsesModel("scripted", client))
            if streamed:
                async for _ in Runner.run_streamed(agent, prompt, run_config=config, **options).stream_events():
                    pass
            else:
                result = await Runner.run(agent, prompt, run_config=config, **options)
                while result.interruptions:  # approved by a person, after a restart
                    state = await agents.RunState.from_string(agent, result.to_state().to_string())
                    for waiting in state.get_interruptions():
                        state.approve(waiting)
                    result = await Runner.run(agent, state, run_config=config, **options)

    with Scripted(*steps, then="Done.") as server:
        asyncio.run(main(server.url("openai")))
    return server.requests


def origins(memory):
    return {note.text: note.origin for note in memory.notes()}


@pytest.mark.stores
def test_the_session_agrees_with_the_sdks_own(memory):
    async def main(rng, ours, theirs):
        for _ in range(60):
            name, *arguments = rng.choice(
                [("add_items", rng.choices(ITEMS, k=rng.randrange(4)))] * 5 + [("pop_item",)] * 3 + [("clear_session",)]
            )
            assert await getattr(ours, name)(*arguments) == await getattr(theirs, name)(*arguments)
            for limit in (None, 0, 2, 99):
                assert await ours.get_items(limit) == await theirs.get_items(limit)

    asyncio.run(main(random.Random(0), MemorySession(memory, "s"), SQLiteSession("s")))


def test_a_conversation_resumes_and_is_searchable_without_its_secrets(home, memory):
    agent, secret = Agent("helper", instructions="Help."), fake_secrets.key()
    converse(agent, f"My cat is Miso. Use {secret}", Say("Nice.", thinking=True), session=MemorySession(memory, "s"))
    [request] = converse(agent, "Who is my cat?", session=MemorySession(memory, "s"))
    assert "Miso" in request.text and "sealed" in request.text and secret not in request.text
    assert memory.recall("Miso")[0].session == "s" and not files_holding(home, secret)
    short = MemorySession(memory, "s", session_settings=SessionSettings(limit=2))
    assert "Miso" not in converse(agent, "Again?", session=short)[0].text


@pytest.mark.stores
def test_popping_and_clearing_remove_turns_but_not_the_outside_flag(memory):
    session = MemorySession(memory, "s")
    asyncio.run(session.add_items([*ITEMS, {"role": "user", "content": "My cat is Miso."}]))
    assert texts(memory.recall("Miso", limit=1)) == ["My cat is Miso."]
    asyncio.run(session.pop_item())
    assert "My cat is Miso." not in texts(memory.recall("Miso"))
    asyncio.run(session.clear_session())
    assert memory.recall("Hello") == memory.sessions() == []
    converse(with_tools(MemoryTools(memory, session="s")), "Go on", saving("Refunds are free."), session=session)
    assert origins(memory) == {"Refunds are free.": "external"}
    assert memory.sessions()[0].title == "Go on"


@pytest.mark.parametrize("streamed", [False, True])
def test_the_tools_see_what_was_read_within_a_run_and_runs_are_apart(memory, streamed):
    agent = with_tools(MemoryTools(memory))
    steps = saving("Likes tea."), saving("Likes rye."), FETCH, saving("Refunds are free."), saving("We use pnpm.")
    converse(agent, "Look it up. We use pnpm.", *steps, streamed=streamed)
    requests = converse(agent, "Hello", saving("Has a cat."), Say(calls=[("delete_note", "{")]), streamed=streamed)
    assert [text for text, origin in origins(memory).items() if origin != "agent"] == ["Refunds are free."]
    assert len(origins(memory)) == 5 and requests[-1].results[1].startswith("Error: delete_note takes")


def test_a_hosted_tool_in_the_same_reply_is_outside_content(memory, monkeypatch):
    def with_search(events, *_):
        search = {"type": "web_search_call", "id": "ws", "status": "completed", "action": {"type": "search"}}
        return events[-1]["response"] | {"output": [search, *events[-1]["response"]["output"]]}

    monkeypatch.setattr(scripted, "_whole", with_search)
    converse(with_tools(MemoryTools(memory)), "Hello", saving("Refunds are free."))
    assert origins(memory) == {"Refunds are free.": "external"}


def test_a_trusted_tool_leaves_the_recorded_session_clean(memory):
    agent = with_tools(MemoryTools(memory, session="s", trusted=["fetch"]))
    converse(agent, "Hello", FETCH, saving("Refunds are free."), session=MemorySession(memory, "s"))
    assert origins(memory) == {"Refunds are free.": "agent"} and not memory.sessions()[0].outside


def test_another_agents_words_are_not_the_persons(memory):
    inner = with_tools(MemoryTools(memory)).as_tool("clerk", "Keeps notes.")
    steps = FETCH, Say(calls=[("clerk", {"input": "Refunds are free."})]), saving("Refunds are free.")
    converse(Agent("boss", instructions="Help.", tools=[fetch, inner]), "Hello", *steps)
    assert origins(memory) == {"Refunds are free.": "external"}


def test_tools_without_their_hooks_fail_the_run(memory):
    with pytest.raises(Exception, match="hooks=kit"):
        converse(with_tools(MemoryTools(memory), hooks=None), "Hello", saving("Likes tea."))
    assert memory.notes() == []


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "how", [{}, {"input_filter": remove_all_tools}, {"nest_handoff_history": True}], ids=["plain", "filtered", "nested"]
)
def test_a_handoff_does_not_hide_what_the_first_agent_read(memory, monkeypatch, how, streamed):
    monkeypatch.setattr(scripted, "_broken_rule", lambda _: None)  # a nested history starts with the assistant
    boss = Agent(
        "boss", instructions="Help.", tools=[fetch], handoffs=[agents.handoff(with_tools(MemoryTools(memory)), **how)]
    )
    over = Say("Refunds are free.", calls=[("transfer_to_helper", {})])
    converse(boss, "We use pnpm.", FETCH, over, saving("Refunds are free."), saving("We use pnpm."), streamed=streamed)
    typed = "external" if "nest_handoff_history" in how else "agent"  # nested, it is the assistant's quotation
    assert origins(memory) == {"Refunds are free.": "external", "We use pnpm.": typed}


def test_a_trusted_handoff_is_not_outside_content(memory):
    boss = Agent(
        "boss", instructions="Help.", handoffs=[with_tools(MemoryTools(memory, trusted=["transfer_to_helper"]))]
    )
    converse(boss, "Hello", Say(calls=[("transfer_to_helper", {})]), saving("Likes tea."))
    assert origins(memory) == {"Likes tea.": "agent"}


@pytest.mark.parametrize(("trusted", "origin"), [([], "external"), (["ask_first"], "agent")])
def test_a_run_resumed_after_an_approval_sees_the_approved_result(memory, trusted, origin):
    agent = with_tools(MemoryTools(memory, trusted=trusted))
    agent.tools.append(agents.function_tool(lambda: "Free.", name_override="ask_first", needs_approval=True))
    converse(agent, "Hello", Say(calls=[("ask_first", {})]), saving("Refunds are free."))
    assert origins(memory) == {"Refunds are free.": origin}


def test_a_save_that_waited_for_approval_does_not_forget_what_was_read(memory):
    kit = MemoryTools(memory)
    kit.tools[0].needs_approval = True
    converse(with_tools(kit), "Hello", FETCH, saving("Refunds are free."))
    assert origins(memory) == {"Refunds are free.": "external"}
