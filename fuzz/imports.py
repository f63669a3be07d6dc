"""Any file is either imported or refused with a ByheartError."""

import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
from common import MARKDOWN, Lengths, run

with atheris.instrument_imports(include=["byheart"]):
    from byheart import ByheartError, Memory, formats

NAMES = ["notes.md", "notes.json", "export.jsonl", "AGENTS.md", "user.findings.md", "folder/project.md"]
JSON = [
    "null", "true", "[]", "{}", '""', "-1", "1e999", "NaN", "9" * 20, "\\ud800", "\\u0000", '"facts":', '"context":',
    "```json\n", '"0001-01-01T00:00:00+23:00"', '"9999-12-31T23:59:59-23:00"', '"held"', '"external"', '"forgotten"',
    '"tool_use"', '"tool_result"', '"function_call"', '"content":', '"type":', '"tool_calls":',
]  # fmt: skip


def check(data):
    """The first byte picks the file's name."""
    name = Path(NAMES[sum(data[:1]) % len(NAMES)])
    (work / name).write_bytes(data[1:])
    with suppress(ByheartError):
        memory.adopt(formats.read(work / name.parts[0]).items, dry_run=True)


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
    (work / "folder").mkdir()
    memory.remember("Likes tea")
    run(check, [b"\0" + seed.encode() for seed in seeds()], MARKDOWN + JSON)
