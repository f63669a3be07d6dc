"""Conversations, and the model's tools."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Path
from pydantic import BaseModel, Field

from byheart.records import Erased, Session, Turn
from byheart.server.api.calls import Arguments, Call
from byheart.server.api.notes import When
from byheart.server.rights import ServedMemory
from byheart.tools.spec import Api, ToolResult

MAX_MESSAGES = 10_000

SessionId = Annotated[str, Path(description="Any name, of up to 256 characters.", examples=["chat-1"])]
Messages = Annotated[
    list[dict[str, Any]],
    Field(max_length=MAX_MESSAGES, examples=[[{"id": "1", "role": "user", "content": "I moved to Lisbon."}]]),
]

router = APIRouter(prefix="/v1", tags=["conversations"])


class Record(Arguments):
    messages: Messages
    at: When | None = None


class Recorded(BaseModel):
    added: int


class Compact(Arguments):
    summary: str
    keep: int = Field(ge=0)


class Toolset(BaseModel):
    instructions: str
    schemas: list[dict[str, Any]]


class ToolCall(Arguments):
    arguments: dict[str, Any] | str
    messages: Messages | None
    """The conversation so far, or null where it cannot be seen."""
    session: str | None = None
    trusted: list[str] = Field([])


@router.get("/sessions")
async def sessions(call: Call) -> list[Session]:
    """The sessions of the open project and of none, the latest first."""
    return await call(lambda memory: memory.sessions())


@router.post("/sessions/{session:path}/turns")
async def record(
    session: SessionId, body: Record, call: Call, idempotency_key: Annotated[str | None, Header()] = None
) -> Recorded:
    """Append messages. Each needs an `id`, or the request a new `Idempotency-Key`, so that a retry adds nothing."""
    return Recorded(added=await call(lambda memory: memory.record(session, **body.given(), key=idempotency_key)))


@router.get("/sessions/{session:path}/turns")
async def turns(session: SessionId, call: Call) -> list[Turn]:
    """A session's turns, in order."""
    return await call(lambda memory: memory.turns(session))


@router.get("/sessions/{session:path}/messages")
async def messages(session: SessionId, call: Call) -> list[dict[str, Any]]:
    """A session's history, ready to send to the provider that it came from."""
    return await call(lambda memory: memory.messages(session))


@router.post("/sessions/{session:path}/compact", status_code=204)
async def compact(session: SessionId, body: Compact, call: Call) -> None:
    """From now on, the history has this summary in place of the turns before position `keep`."""
    await call(lambda memory: memory.compact(session, **body.given()))


@router.post("/sessions/{session:path}/erase")
async def erase_session(session: SessionId, call: Call) -> Erased:
    """Remove a session for good. The notes that were saved in it stay, and are named."""
    return await call(lambda memory: memory.erase_session(session))


@router.get("/tools")
async def tools(api: Api, call: Call) -> Toolset:
    """The prompt text and the five tools, in the form of a model API."""
    found = await call(lambda memory: memory.tools())
    return Toolset(instructions=found.instructions, schemas=found.schemas(api))


@router.post("/tools/{name}")
async def call_tool(name: str, body: ToolCall, call: Call) -> ToolResult:
    """Run a tool that a model called. Its mistakes come back with `is_error`, for it to act on."""

    def run(memory: ServedMemory) -> ToolResult:
        toolset = memory.tools(session=body.session, trusted=body.trusted)
        return toolset.call(name, body.arguments, messages=body.messages)

    return await call(run)
