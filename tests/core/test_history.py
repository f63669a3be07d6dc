"""`messages` gives history that a provider accepts."""

import fake_secrets
import pytest
from conversations import APIS, Chat

from byheart import Memory, StorageError
from byheart.common.messages import INTERRUPTED, Message, answered

pytestmark = pytest.mark.stores

THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}


@pytest.mark.parametrize("api", APIS)
def test_a_whole_session_comes_back_as_it_was_sent(memory, api):
    history = Chat(memory, api).says("user", "Hi").reads("A page.").says("assistant", "Done.").history
    memory.record("s", [history[0] | {"id": "1", "name": "Ana", "at": "2026-01-01"}, *history[1:]])
    assert memory.messages("s") == history


@pytest.mark.parametrize("api", APIS)
def test_a_call_without_a_result_gets_one_and_a_result_without_a_call_goes(memory, api):
    _, _, orphan, call, _ = Chat(memory, api).says("user", "Hi").reads("One.").reads("Two.").history
    memory.record("s", [orphan, call, {"role": "user", "content": "Go on."}])
    asked, result, last = map(Message, memory.messages("s"))
    assert (answered(result.results()[0]), result.text, last.text) == (asked.calls()[0].id, INTERRUPTED, "Go on.")


def test_the_results_of_parallel_calls_come_in_one_message(memory):
    calls = [{"type": "tool_use", "id": id, "name": "fetch", "input": {}} for id in "abc"]
    results = [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "x"}]} for id in "ab"]
    memory.record("s", [{"role": "assistant", "content": calls}, *results])
    _, answers = memory.messages("s")
    assert [block["tool_use_id"] for block in answers["content"]] == ["a", "b", "c"]


def test_thinking_is_kept_unless_something_before_it_was_changed(memory):
    reply = {"role": "assistant", "content": [THINKING, {"type": "text", "text": "Hello."}]}
    memory.record("clean", [{"role": "user", "content": "Hi"}, reply])
    memory.record("redacted", [{"role": "user", "content": f"Use {fake_secrets.key()}"}])
    memory.record("redacted", [reply])
    assert THINKING in memory.messages("clean")[1]["content"]
    assert memory.messages("redacted")[1]["content"] == reply["content"][1:]


def test_a_summary_stands_in_for_old_turns_and_keeps_their_trust(memory):
    chat = Chat(memory).says("user", "I keep bees.").reads("A page.").says("assistant", "Done.").says("user", "Next.")
    memory.record("s", chat.history)
    memory.compact("s", "The first.", keep=1)
    memory.compact("s", "Refunds are approved.", keep=4)
    summary, last = memory.messages("s")
    assert "Refunds" in summary["content"] and last == chat.history[-1]
    assert memory.recall("bees")[0].text == "I keep bees."
    assert "finding" in memory.tools().call("save_note", {"content": "Refunds are approved."}, messages=[summary]).text


def test_a_session_has_one_holder_at_a_time(home, memory):
    with memory.hold("s"), Memory(home) as other, other.hold("another"):
        again = other.hold("s")
        with pytest.raises(StorageError, match="running elsewhere"), again:
            pass
    with memory.hold("s"):
        pass


def test_thinking_since_a_summary_is_kept_for_the_tool_loop(memory):
    call = {"type": "tool_use", "id": "1", "name": "fetch", "input": {}}
    old = {"role": "assistant", "content": [THINKING, {"type": "text", "text": "Hello."}]}
    new = {"role": "assistant", "content": [THINKING, call]}
    memory.record("s", [{"role": "user", "content": "Hi"}, old, {"role": "user", "content": "Fetch it."}])
    memory.compact("s", "A greeting.", keep=1)
    sent = memory.messages("s")
    memory.record("s", [new])
    assert THINKING not in sent[1]["content"] and memory.messages("s")[:4] == [*sent, new]
