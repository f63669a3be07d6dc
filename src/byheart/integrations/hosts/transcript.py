"""Record a Claude Code transcript as it grows, reading only what is new."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from byheart.common import messages, repository
from byheart.common.messages import Message
from byheart.core import Core, recording
from byheart.errors import InvalidInputError
from byheart.formats.claude_code import message_of
from byheart.integrations.hosts.exposure import Row, Sources
from byheart.integrations.hosts.scratch import Scratch
from byheart.store import sessions
from byheart.tools import answers

_BATCH = 200
_CHECKED = 512  # bytes before the offset, by which a rewritten transcript is noticed
_CALLS = 100


class Conversation(NamedTuple):
    session: str
    transcript: str
    folder: str
    trusts_files: bool


@dataclass
class Cursor:
    """How far a transcript has been recorded, and what it showed."""

    offset: int = 0
    checksum: int = 0
    turns: int = 0
    notes: list[str] = field(default_factory=list)  # ids that the tools have shown since the last compaction
    calls: list[str] = field(default_factory=list)  # ids of the latest tool calls


def catch_up(core: Core, scratch: Scratch, conversation: Conversation) -> Cursor:
    """Safe to repeat and to run twice at once, since a session skips the messages that it has."""
    path = Path(conversation.transcript)
    if not path.exists():  # it is first written after the first prompt
        return Cursor()
    saved = scratch.read("cursor", conversation.session)
    with path.open("rb") as file:
        cursor = _Recorder(core, conversation).read(file, Cursor(**saved or {}))
    if asdict(cursor) != saved:
        scratch.write("cursor", conversation.session, asdict(cursor))
    return cursor


class _Recorder:
    def __init__(self, core: Core, conversation: Conversation) -> None:
        self._core, self._session = core, conversation.session
        found = repository.containing(Path(conversation.folder)) if conversation.trusts_files else None
        self._sources = Sources(found.folder if found else None)
        self._batch: list[Message] = []
        self._ids: set[str | None] = set()

    def read(self, file: BinaryIO, cursor: Cursor) -> Cursor:
        if _checksum(file, cursor.offset) != cursor.checksum or self._turns() < cursor.turns:
            cursor = Cursor()
        file.seek(cursor.offset)
        for line in file:
            if not line.endswith(b"\n"):  # still being written
                break
            cursor.offset += len(line)
            if line.strip():
                self._take(_parsed(line), cursor)
        self._flush()
        cursor.checksum, cursor.turns = _checksum(file, cursor.offset), self._turns()
        if cursor.turns < len(self._ids):  # some were erased, and with them the record of what they had read
            self._expose()
        return cursor

    def _take(self, row: Row | None, cursor: Cursor) -> None:
        if row is None:  # nobody can tell what it held
            return self._expose()
        if row.get("isCompactSummary"):
            cursor.notes = []
            if not self._batch and not self._turns():  # a fork, which starts from a summary of who knows what
                self._expose()
        elif self._sources.is_outside(row):
            self._expose()
        if message := _message(row):
            self._batch.append(message)
            self._ids.add(message.id)
            cursor.calls = [*cursor.calls, *(call.id for call in message.calls())][-_CALLS:]
            for result in message.results():
                cursor.notes += answers.ids_in(messages.output_of(result)).difference(cursor.notes)
        return self._flush() if len(self._batch) >= _BATCH else None

    def _flush(self) -> None:
        if self._batch:
            ready, self._batch = recording.prepared(self._batch), []
            with self._core.store.write() as ledger:
                ledger.begin("record")
                recording.record(ledger, self._session, self._core.project, ready, None, self._sources.vouch)

    def _expose(self) -> None:
        self._flush()
        with self._core.store.write() as ledger:
            sessions.mark(ledger, self._session, self._core.project, outside=True)

    def _turns(self) -> int:
        with self._core.store.read() as ledger:
            known = sessions.find(ledger, self._session)
        return known.turns if known else 0


def _parsed(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _message(row: Row) -> Message | None:
    """One message that cannot be kept must not hold up all that follow it."""
    if (given := message_of(row)) is None:
        return None
    try:
        message = messages.read(given)
        messages.bounded(message)
    except InvalidInputError as error:
        return Message({"role": "tool", "content": f"[message omitted: {error}]"}, ascii(given["id"])[1:-1][:100])
    return message


def _checksum(file: BinaryIO, offset: int) -> int:
    start = file.seek(max(offset - _CHECKED, 0))
    return zlib.crc32(file.read(offset - start))
