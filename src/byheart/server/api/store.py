"""A user's store as a whole: its changes, and moving it in and out."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from byheart import formats
from byheart.errors import InvalidInputError
from byheart.memory import Memory
from byheart.records import Change, Note, Scope
from byheart.server.api.calls import Call
from byheart.tokens import Token

_CHUNK = 256 * 1024
_TYPES = {"jsonl": "application/jsonl", "markdown": "text/markdown"}
_FILE = {"schema": {"type": "string", "contentMediaType": "application/octet-stream"}}

FileName = Annotated[
    str, Query(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$", description="The file's name, such as AGENTS.md.")
]

router = APIRouter(prefix="/v1", tags=["store"])


class Skip(BaseModel):
    where: str
    reason: str


class Imported(BaseModel):
    format: str
    notes: list[Note]
    turns: dict[str, int]
    known: int
    skipped: list[Skip]
    change: int | None


@router.get("/me")
async def me(call: Call) -> Token:
    """Whose token this is, and until when."""
    return call.caller.token


@router.get("/projects")
async def projects(call: Call) -> list[str]:
    """The names of the user's projects."""
    return await call(lambda memory: memory.projects())


@router.get("/changes")
async def changes(call: Call, limit: Annotated[int, Query(ge=0, le=1000)] = 20) -> list[Change]:
    """The latest changes that can be undone, newest first."""
    return await call(lambda memory: memory.changes(limit=limit))


@router.post("/changes/{change}/undo")
async def undo(change: int, call: Call) -> Change:
    """Reverse one change. It must be named, since a retry of "the last" would reverse two."""
    return await call(lambda memory: memory.undo(change))


@router.post("/erase-all", status_code=204)
async def erase_all(call: Call) -> None:
    """Remove every note, session, project and token of the user for good, this token included."""
    await call(lambda memory: memory.erase_all())


@router.get(
    "/export", response_class=StreamingResponse, responses={200: {"content": {kind: {} for kind in _TYPES.values()}}}
)
async def export(call: Call, format: Literal["jsonl", "markdown"] = "jsonl") -> StreamingResponse:
    """All that the user has, from one snapshot. An import reads either form back, and JSON Lines without loss."""

    def spooled(memory: Memory) -> IO[bytes]:  # so that a slow reader holds no connection to the database
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.writelines(
            map(str.encode, (formats.export_jsonl if format == "jsonl" else formats.export_markdown)(memory))
        )
        return file

    return StreamingResponse(_chunks(await call(spooled)), media_type=_TYPES[format])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK), b"")


@router.post(
    "/import", openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}
)
async def adopt(
    request: Request, call: Call, name: FileName, scope: Scope | None = None, dry_run: bool = False
) -> Imported:
    """Import one file of a kind that `byheart import` reads. Sent again, it adds nothing."""
    content = await request.body()

    def run(memory: Memory) -> Imported:
        memory.adopt((), scope=scope, dry_run=True)  # so that a refusal comes before the file is written or read
        with tempfile.TemporaryDirectory(prefix="byheart-") as folder:
            (path := Path(folder, name)).write_bytes(content)
            try:
                reading = formats.read(path)
                report = memory.adopt(reading.items, scope=scope, dry_run=dry_run)
            except InvalidInputError as error:
                raise InvalidInputError(str(error).replace(str(path), name)) from None
        skipped = [Skip(where=where, reason=reason.replace(str(path), name)) for where, reason in report.skipped]
        return Imported.model_validate(vars(report) | {"format": reading.format, "skipped": skipped})

    return await call(run)
