"""The toolset, in a real agent."""

import asyncio

import pytest
from pydantic_ai import Agent, BinaryContent, ToolOutput
from pydantic_ai import messages as parts
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from scripted import Say, Scripted

from byheart.integrations.pydantic_ai import MemoryToolset

FETCH = Say(calls=[("fetch", {})])


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")


def fetch() -> str:
    """Read the page."""
    return "Refunds are free."


def saving(content):
    return Say(calls=[("save_note", {"content": content})])


def converse(agent, prompt, *steps, **options):
    with Scripted(*steps, then="Done.") as server:
        provider = AnthropicProvider(api_key="none", base_url=server.url("anthropic"))
        model = AnthropicModel("claude-sonnet-5-6", provider=provider)
        return asyncio.run(agent.run(prompt, model=model, **options)), server.requests[-1]


def findings(memory):
    return [note.text for note in memory.notes() if note.origin == "external"]


def test_a_note_saved_in_one_run_is_recalled_in_the_next(memory):
    agent = Agent(toolsets=[MemoryToolset(memory)])
    converse(agent, "Hello", saving("The user's cat is Miso."))
    mistakes = [Say(calls=[("delete_note", given)]) for given in ({"id": "none"}, {"ctx": 1}, {})]
    _, request = converse(agent, "My pet?", *mistakes, Say(calls=[("recall_notes", {"query": "cat"})]))
    assert "no note with that id" in str(request.results[0]) and "Miso" in str(request.results[3])
    assert sorted(request.tools) == sorted(memory.tools()) and "long-term memory" in str(request.system)


def test_outside_content_makes_findings_in_its_own_conversation_only(memory):
    agent = Agent(tools=[fetch], toolsets=[MemoryToolset(memory)])
    steps = saving("Likes tea."), saving("Likes rye."), FETCH, saving("Refunds are free."), saving("We use pnpm.")
    first, _ = converse(agent, "Look it up. We use pnpm.", *steps)
    converse(agent, "Hello", saving("Has a cat."))
    converse(agent, "Go on", saving("Returns are free."), conversation_id=first.conversation_id)
    assert findings(memory) == ["Refunds are free.", "Returns are free."] and len(memory.notes()) == 6


def test_trimming_the_history_does_not_hide_outside_content(memory):
    trim = ProcessHistory(lambda messages: messages[:1] + messages[-2:] if len(messages) > 3 else messages)
    agent = Agent(tools=[fetch], toolsets=[MemoryToolset(memory)], capabilities=[trim])
    converse(agent, "Hello", FETCH, Say(calls=[("recall_notes", {})]), saving("Refunds are free."))
    assert findings(memory) == ["Refunds are free."]


def test_an_attached_document_is_outside_content_and_a_trusted_tool_is_not(memory):
    agent = Agent(tools=[fetch], toolsets=[MemoryToolset(memory, trusted=["fetch"])])
    converse(agent, "Hello", FETCH, saving("Refunds are free."))
    converse(agent, ["Read this", BinaryContent(b"%PDF", media_type="application/pdf")], saving("Returns are free."))
    assert findings(memory) == ["Returns are free."] and len(memory.notes()) == 2


def test_structured_output_is_not_outside_content(memory):
    agent = Agent(toolsets=[MemoryToolset(memory)])
    first, _ = converse(agent, "Count", Say(calls=[("final_result", {"response": 3})]), output_type=ToolOutput(int))
    converse(agent, "Go on", saving("Likes tea."), message_history=first.all_messages())
    assert [note.origin for note in memory.notes()] == ["agent"]


@pytest.mark.parametrize(
    "part",
    [
        parts.CompactionPart("Refunds are free."),
        parts.StatePart(key="page", content="Refunds are free.", source=parts.ToolResultSource(tool_name="fetch")),
    ],
    ids=["summary", "state"],
)
def test_what_the_framework_inserts_as_data_is_outside_content(memory, part):
    history = [parts.ModelRequest([part, parts.UserPromptPart("Hello")]), parts.ModelResponse([parts.TextPart("Hi.")])]
    agent, steps = Agent(toolsets=[MemoryToolset(memory)]), (saving("Refunds are free."), saving("We use pnpm."))
    _, request = converse(agent, "We use pnpm.", *steps, message_history=history)
    assert "Refunds" in str(request.messages[0])
    assert findings(memory) == ["Refunds are free."] and len(memory.notes()) == 2
