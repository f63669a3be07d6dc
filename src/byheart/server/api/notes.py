"""Saving, finding and changing notes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field

from byheart.common.drafts import MAX_LABEL, MAX_NOTE, MAX_TAGS
from byheart.records import Erased, Hit, Kind, Note, Origin, Pending, Saved, Scope, Status
from byheart.server.api.calls import Arguments, Call

MAX_BATCH = 1000
MAX_HITS = 1000

When = Annotated[str, Field(description="ISO 8601. Without a zone, it is the server's.", examples=["2026-03-01"])]
# Described, and left to the library to enforce in its own words.
Text = Annotated[str, Field(json_schema_extra={"maxLength": MAX_NOTE}, examples=["The user is allergic to peanuts."])]
Label = Annotated[str, Field(json_schema_extra={"maxLength": MAX_LABEL})]
Tags = Annotated[list[Label], Field(json_schema_extra={"maxItems": MAX_TAGS})]

router = APIRouter(prefix="/v1", tags=["notes"])


def _optional() -> Any:
    """A field that may be left out, but has no default that a generated client could send in its place."""
    return Field(default_factory=lambda: None)


class Remember(Arguments):
    text: Text
    scope: Scope | None = None
    """By default `user`, or that of the note it replaces."""
    topic: Label | None = None
    tags: Tags = Field([])
    replaces: str | Annotated[list[str], Field(max_length=MAX_BATCH)] | None = None
    pinned: bool = False
    at: When | None = None
    expires: When | None = None
    origin: Origin = _optional()
    """By default the token's role."""
    not_a_secret: bool = False


class Recall(Arguments):
    query: str = Field(examples=["which foods should I avoid?"])
    limit: int = Field(10, ge=0, le=MAX_HITS)
    kind: Kind | None = None
    scope: Scope | None = None
    topic: str | list[str] | None = None
    tags: Tags = Field([])
    since: When | None = None
    until: When | None = None
    as_of: When | None = None


class Context(Arguments):
    query: str | None = None
    max_chars: int | None = Field(None, ge=0)


class Block(BaseModel):
    text: str


class Update(Arguments):
    """What is left out stays as it is, and null clears a topic or an expiry."""

    topic: Label | None = _optional()
    tags: Tags = _optional()
    scope: Scope = _optional()
    pinned: bool = _optional()
    expires: When | None = _optional()


@router.post("/recall")
async def recall(body: Recall, call: Call) -> list[Hit]:
    """The notes and turns that match by words or by meaning, best first. A POST keeps queries out of proxies' logs."""
    return await call(lambda memory: memory.recall(**body.given()))


@router.post("/notes")
async def remember(body: Remember, call: Call) -> Saved:
    """Save a note. Sent again, it gives the same note as a `duplicate`."""
    return await call(lambda memory: memory.remember(**body.given()))


@router.post("/batches")
async def remember_many(items: Annotated[list[Remember], Body(max_length=MAX_BATCH)], call: Call) -> list[Saved]:
    """Save all of these notes, or none."""
    return await call(lambda memory: memory.remember_many([item.given() for item in items]))


@router.post("/context")
async def context(call: Call, body: Context | None = None) -> Block:
    """The block that opens a session or, given a message as `query`, up to five notes that bear on it."""
    return Block(text=await call(lambda memory: memory.context(**(body.given() if body else {}))))


@router.get("/notes")
async def notes(
    call: Call,
    scope: Scope | None = None,
    topic: str | None = None,
    status: Status | Literal["any"] = "active",
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    limit: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
) -> list[Note]:
    """The notes of the user scope and the open project, oldest first."""
    wanted = None if status == "any" else status
    return await call(lambda memory: memory.page(offset, limit, scope=scope, topic=topic, status=wanted))


@router.get("/notes/{id}")
async def get(id: str, call: Call) -> Note:
    """One note, whatever its status."""
    return await call(lambda memory: memory.get(id))


@router.get("/notes/{id}/versions")
async def versions(id: str, call: Call) -> list[Note]:
    """The note with all that it replaced and all that replaced it, oldest first."""
    return await call(lambda memory: memory.versions(id))


@router.patch("/notes/{id}")
async def update(id: str, body: Update, call: Call) -> Note:
    """Change what is given. To change the text, save a note that `replaces` this one."""
    return await call(lambda memory: memory.update(id, **body.given()))


@router.post("/notes/{id}/forget")
async def forget(id: str, call: Call) -> Note:
    """Stop loading and recalling a note. It stays as a version."""
    return await call(lambda memory: memory.forget(id))


@router.post("/notes/{id}/unforget")
async def unforget(id: str, call: Call) -> Note:
    """Bring a forgotten or expired note back."""
    return await call(lambda memory: memory.unforget(id))


@router.get("/review")
async def review(call: Call) -> list[Pending]:
    """The held notes, findings and likely duplicates that wait for a person."""
    return await call(lambda memory: memory.review())


@router.post("/notes/{id}/approve")
async def approve(id: str, call: Call) -> Note:
    """Vouch for a finding or a held note, as a person."""
    return await call(lambda memory: memory.approve(id))


@router.post("/notes/{id}/erase")
async def erase(id: str, call: Call, everywhere: bool = False, dry_run: bool = False) -> Erased:
    """Remove a note, its versions and byheart's own copies for good. With `everywhere`, also what says the same."""
    return await call(lambda memory: memory.erase(id, everywhere=everywhere, dry_run=dry_run))
