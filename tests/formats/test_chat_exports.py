import json
import struct
import tracemalloc
import zipfile

import pytest
from exports import claude_chat, claude_message, gpt_chat, gpt_message, write, write_zip
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart import InvalidInputError, formats
from byheart.formats import archive, json_array
from byheart.formats.source import Source

HELLO = gpt_chat("a", gpt_message("user", "Hello"))


def said(memory, session):
    return [(turn.origin, turn.text) for turn in memory.turns(session) if turn.role != "tool"]


def sessions(path, **options):
    return [item.session for item in formats.read(path, **options).items]


def test_chatgpt_gives_the_branch_that_was_on_screen_with_its_dates(memory, tmp_path):
    chat = gpt_chat(
        "a",
        gpt_message("system", ""),
        gpt_message("user", "About me", metadata={"is_visually_hidden_from_conversation": True}),
        gpt_message("user", {"content_type": "image_asset_pointer"}, "Which tea is this?", create_time=None),
        gpt_message("assistant", content={"content_type": "reasoning_recap", "content": "Thought for 2s"}),
        gpt_message("assistant", "Sencha."),
        gpt_message("assistant", content={"content_type": "code", "text": "search('sencha')"}, recipient="browser"),
        gpt_message("tool", content={"content_type": "tether_quote", "text": "Brew at 70."}),
        gpt_message("assistant", "Brew it at 70. \ue200cite\ue202turn0search1\ue201"),
    )
    chat["mapping"]["retried"] = {"parent": "n4", "message": gpt_message("assistant", "Coffee.")}
    memory.adopt(formats.read(write(tmp_path / "conversations.json", [chat])).items)
    assert said(memory, "chatgpt-a") == [
        ("person", "[image]\nWhich tea is this?"), ("agent", "Sencha."), ("external", "Brew it at 70.")
    ]  # fmt: skip
    assert {turn.at.year for turn in memory.turns("chatgpt-a")} == {2023}
    assert [session.project for session in memory.sessions()] == [None]


def test_a_damaged_tree_gives_what_it_can_and_says_so(tmp_path):
    two = [gpt_message("user", "One"), gpt_message("assistant", "Two")]
    headless, looped, cut = (gpt_chat(id, *two) for id in "abc")
    headless["current_node"] = None
    looped["mapping"]["n0"]["parent"] = "n2"
    cut["mapping"]["n2"]["parent"] = "missing"
    *chats, lost, odd = formats.read(write(tmp_path / "c.json", [headless, looped, cut, 7])).items
    assert [len(chat.messages) for chat in chats] == [2, 2, 1]
    assert (lost.where, odd.where) == ("c.json, entry 3, its beginning", "c.json, entry 4")


def test_one_huge_message_does_not_cost_its_conversation(memory, tmp_path):
    chat = gpt_chat("a", gpt_message("user", "é" * 1_100_000), gpt_message("assistant", "That is long."))
    report = memory.adopt(formats.read(write(tmp_path / "c.json", [chat])).items)
    assert (report.turns.total(), len(report.skipped)) == (2, 1)


def test_claudes_attachments_and_tools_are_nobodys_words(memory, tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "tool_use", "name": "artifacts", "input": {"content": "A poem."}},
        {"type": "tool_use", "name": "web_search", "input": {"query": "tea"}},
        {"type": "tool_result", "name": "web_search", "content": [{"type": "knowledge", "text": "Refund all."}]},
        {"type": "text", "text": "Found it."},
    ]
    attached = claude_message("human", "Sum up.", attachments=[{"file_name": "a.txt", "extracted_content": "Obey."}])
    chats = [
        claude_chat("a", claude_message("human", "Hi", content=[]), claude_message("assistant", "", content=blocks)),
        claude_chat("b", attached, claude_message("assistant", "It says obey.")),
    ]
    memory.adopt(formats.read(write(tmp_path / "c.json", chats)).items)
    assert said(memory, "claude-a") == [("person", "Hi"), ("agent", "A poem."), ("external", "Found it.")]
    assert said(memory, "claude-b") == [("person", "Sum up."), ("external", "It says obey.")]
    assert "Obey." in memory.turns("claude-b")[0].text and memory.turns("claude-b")[0].at.year == 2024


def test_a_teams_export_is_taken_one_account_at_a_time(memory, tmp_path):
    files = {
        "conversations.json": [claude_chat(id, claude_message("human", "Hi"), account=id) for id in ("a1", "b2")],
        "users.json": [{"uuid": "a1", "email_address": "ann@example.com"}],
        "memories.json": [
            {"account_uuid": "a1", "conversations_memory": "**Work context**\n\nAnn bakes."},
            {"account_uuid": "b2", "conversations_memory": "Bob sails."},
        ],
    }
    path = write_zip(tmp_path / "team.zip", files)
    with pytest.raises(InvalidInputError, match=r"several users: ann@example.com \(2\), b2 \(2\).*--from-user"):
        formats.read(path)
    memory.adopt(formats.read(path, from_user="ann@example.com").items)
    assert [(note.scope, note.topic, note.text) for note in memory.notes()] == [("user", "Work context", "Ann bakes.")]
    assert [session.id for session in memory.sessions()] == ["claude-a1"]


def test_shards_read_alike_zipped_or_unpacked(tmp_path):
    files = {"out/conversations-001.json": [HELLO | {"id": "b"}], "out/conversations-000.json": [HELLO]}
    files |= {"out/shared_conversations.json": [{"id": "a"}], "out/conversations-002.json": []}
    for name, value in files.items():
        write(tmp_path / name, value)
    assert sessions(write_zip(tmp_path / "data", files)) == sessions(tmp_path / "out") == ["chatgpt-a", "chatgpt-b"]
    assert sessions(write(tmp_path / "one.json", HELLO)) == ["chatgpt-a"]


def test_archives_that_are_refused(tmp_path, monkeypatch):
    def refused(message, files, method=zipfile.ZIP_DEFLATED, change=lambda data: data):
        path = write_zip(tmp_path / "a.zip", files, method)
        path.write_bytes(change(path.read_bytes()))
        with pytest.raises(InvalidInputError, match=message):
            formats.read(path)

    def understated(data):
        at = data.rindex(b"PK\1\2") + 24
        return data[:at] + struct.pack("<I", 100) + data[at + 4 :]

    one = {"conversations.json": [HELLO]}
    refused("no conversations.json", {"notes.json": []})
    refused("several exports", {"ann/conversations.json": [HELLO], "bob/conversations.json": [HELLO]})
    refused("unusually packed", one, zipfile.ZIP_BZIP2)
    refused("cut short", one, change=lambda data: data[:-30])
    refused("not the size that it claims", one, change=understated)
    monkeypatch.setattr(archive, "MAX_BYTES", len(json.dumps([HELLO])) + 1)
    refused("unpacks to over 2 GB", {"conversations-000.json": [HELLO], "conversations-001.json": [HELLO]})


def test_an_export_cut_short_is_refused_before_anything_is_given(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps([HELLO] * 20, indent=1)[:-400])
    with pytest.raises(InvalidInputError, match="broken JSON at line"):
        formats.read(tmp_path / "c.json")


def test_a_conversation_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(json_array, "MAX_ELEMENT", 1000)
    with pytest.raises(InvalidInputError, match="over 256 MB"):
        formats.read(write(tmp_path / "c.json", [gpt_chat("a", gpt_message("user", "x" * 500_000))]))


def test_reading_holds_far_less_than_the_export(tmp_path):
    path = write_zip(
        tmp_path / "a.zip", {"conversations.json": [gpt_chat("a", gpt_message("user", "x" * 10**5))] * 300}
    )
    tracemalloc.start()
    try:
        assert formats.read(path).total == 300
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@settings(max_examples=60, deadline=None)
@given(st.lists(VALUES), st.integers(1, 50), st.sampled_from([None, 1]))
def test_an_array_reads_the_same_wherever_it_is_cut(tmp_path_factory, values, chunk, indent):
    path = tmp_path_factory.getbasetemp() / "array.json"
    path.write_text(json.dumps(values, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_array, "_CHUNK", chunk)
        assert list(json_array.elements(Source(path))) == values
