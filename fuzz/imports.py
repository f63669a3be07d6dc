"""Any file is either imported or refused with a ByheartError."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
from common import MARKDOWN, Lengths, run

with atheris.instrument_imports(include=["byheart"]):
    from byheart import ByheartError, Memory, formats

NAMES = [
    "notes.md",
    "notes.json",
    "export.jsonl",
    "AGENTS.md",
    "user.findings.md",
    "folder/project.md",
    "export.zip",
    "zipped.zip",
    "memory/MEMORY.md",
    "memory/fact.md",
    "sessions/s.jsonl",
]
JSON = [
    "null", "true", "[]", "{}", '""', "-1", "1e999", "NaN", "9" * 20, "\\ud800", "\\u0000", '"facts":', '"context":',
    "```json\n", '"0001-01-01T00:00:00+23:00"', '"9999-12-31T23:59:59-23:00"', '"held"', '"external"', '"forgotten"',
    '"tool_use"', '"tool_result"', '"function_call"', '"content":', '"type":', '"tool_calls":', '"mapping":',
    '"parent":', '"chat_messages":', '"attachments":', '"observations":', '"results":', '"user_id":', '"cwd":',
]  # fmt: skip


def check(data):
    """The first byte picks the file's name. Under one name the data is packed first, or few archives would be sound."""
    name = Path(NAMES[sum(data[:1]) % len(NAMES)])
    (work / name).write_bytes(zipped(data[1:]) if name.name == "zipped.zip" else data[1:])
    with suppress(ByheartError):
        memory.adopt(formats.read(work / name.parts[0]).items, dry_run=True)


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", data)
    return buffer.getvalue()


def other_products():
    """Pairs of a name and a sound file."""
    at = "2024-03-05T10:00:00Z"
    said = {"author": {"role": "user"}, "create_time": 1.7e9, "content": {"parts": ["Hi"]}, "metadata": {}}
    chatgpt = [{"id": "c", "current_node": "b", "mapping": {"a": {}, "b": {"parent": "a", "message": said}}}]
    blocks = [{"type": "text", "text": "Hi"}, {"type": "tool_result", "content": [{"text": "ok"}]}]
    message = {"uuid": "m", "sender": "human", "created_at": at, "content": blocks, "files": [{"file_name": "a"}]}
    claude = [{"uuid": "c", "account": {"uuid": "a"}, "chat_messages": [message]}, {"conversations_memory": "Tea"}]
    entity = {"type": "entity", "name": "Ann", "entityType": "person", "observations": ["Likes tea"]}
    graph = {"entities": [entity], "relations": [{"from": "Ann", "to": "Bob", "relationType": "knows"}]}
    mem0 = {"memory": "Tea", "user_id": "a", "created_at": at, "metadata": {"a": 1}, "expiration_date": "2090-01-01"}
    row = {"type": "user", "uuid": "u", "sessionId": "s", "cwd": "/a", "timestamp": at, "message": {"content": blocks}}
    for value in (chatgpt, claude, entity, graph, {"results": [mem0]}, row):
        yield "notes.json", json.dumps(value).encode()
    yield "zipped.zip", json.dumps(chatgpt).encode()
    yield "export.zip", zipped(json.dumps(claude))
    yield "sessions/s.jsonl", json.dumps(row).encode()
    yield "memory/MEMORY.md", b"- [Tea](fact.md) - Likes tea\n"
    yield "memory/fact.md", b"---\nname: tea\ndescription: Tea\nmetadata:\n  type: user\n---\nGreen.\n"


def seeds():
    with Memory(work / "source", project="shop", embedder=Lengths()) as source:
        old = source.remember("Uses npm", scope="project", topic="tools", tags=["js"], expires="2090-01-01").note
        source.remember("Uses pnpm", replaces=old.id, pinned=True)
        call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
        result = {"type": "tool_result", "tool_use_id": "c", "content": [{"type": "text", "text": "ok"}]}
        source.record("s", [{"role": "assistant", "tool_calls": [call]}, {"role": "user", "content": [result]}])
        header, *lines, end = formats.export_jsonl(source)
        session = next(line for line in lines if '"type": "session"' in line)
        yield from (header + session * ('"turn"' in line) + line + end for line in lines)
        yield "".join([header, *lines, end])
        yield "".join(formats.export_markdown(source))
    yield '{"facts": ["Likes tea", 1], "context": "Moved house"}'
    yield '{"food": ["Likes tea"], "work": []}'
    yield "---\nname: tea\ndescription: Likes tea\n---\nGreen, mostly.\n"
    yield "# Rules\n\n## Tests\n\nRun:\n\n```sh\nmake\n```\n\n1. One\n   - two\n\n| a | b |\n|---|---|\n| c | d |\n"


with tempfile.TemporaryDirectory() as folder, Memory(folder, project="shop", embedder=Lengths()) as memory:
    work = Path(folder)
    for name in ("folder", "memory", "sessions"):
        (work / name).mkdir()
    memory.remember("Likes tea")
    others = [bytes([NAMES.index(name)]) + data for name, data in other_products()]
    run(check, [b"\0" + seed.encode() for seed in seeds()] + others, MARKDOWN + JSON)
