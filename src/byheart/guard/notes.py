"""The one door by which text becomes a note: checked, free of secrets, and held if it tries to steer."""

from collections.abc import Iterable

from byheart.common import drafts, times
from byheart.common.drafts import Draft
from byheart.common.times import When
from byheart.errors import InvalidInputError, SecretError
from byheart.guard import secrets, steering
from byheart.records import Note, Origin, Status


def draft(
    text: str,
    *,
    project: str,
    topic: str | None = None,
    tags: Iterable[str] = (),
    replaces: str | Iterable[str] | None = None,
    pinned: bool = False,
    at: When | None = None,
    expires: When | None = None,
    origin: Origin = "person",
    not_a_secret: bool = False,
    session: str | None = None,
    key: str | None = None,
) -> Draft:
    if key is None:
        text = drafts.note_text(text, drafts.MAX_NOTE)
    else:
        text, key = drafts.exact_text(text, drafts.MAX_KEYED_NOTE), drafts.key_of(key)
    topic, tags, origin = drafts.topic_of(topic), drafts.tags_of(tags), drafts.choice(origin, Origin, "origin")
    if not isinstance(not_a_secret, bool):  # or the string "false" would switch the screen off
        raise InvalidInputError("not_a_secret must be True or False.")
    if not_a_secret and origin != "person":
        raise InvalidInputError("Only a person can say that something is not a secret. Leave not_a_secret out.")
    if not not_a_secret:
        refuse_secrets("The note", text, f"{topic}: {text}" if topic and " " not in text else None)
        refuse_secrets("A topic, tag or key", topic, key, *tags)
    return Draft(
        text, project, topic, tags, drafts.several(replaces, "replaces"), bool(pinned), times.micros(at, "at"),
        times.expiry(expires), origin, status_for(origin, text, topic, key, *tags), session, key,
        not_a_secret,
    )  # fmt: skip


def refuse_secrets(what: str, *texts: str | None) -> None:
    for text in filter(None, texts):
        if found := secrets.find(text):
            raise SecretError(
                f"{what} seems to hold {found[0].kind}, so it was not stored. Say where the secret is kept instead. "
                "A person can clear a false alarm in a note with `byheart remember --not-a-secret`."
            )


def name_of(name: str, what: str) -> str:
    refuse_secrets(what, drafts.name_of(name, what))
    return name


def status_for(origin: Origin, *texts: str | None) -> Status:
    return "held" if origin != "person" and why_held(*texts) else "active"


def steers(note: Note) -> bool:
    """Whether the note would be held if it were saved now."""
    return status_for(note.origin, note.text, note.topic, note.key, *note.tags) == "held"


def why_held(*texts: str | None) -> str | None:
    # A keyed note keeps its BOM and its CRLFs, which hide nothing.
    return steering.reason("\n".join(filter(None, texts)).removeprefix("\ufeff").replace("\r\n", "\n"))


def refuse_retiring(note: Note, writer: Origin) -> None:
    """Raise unless this writer may replace or forget the note."""
    if writer != "person" and note.pinned:
        raise InvalidInputError(
            f"Note {note.id} is pinned, so only the user can change it: with `byheart edit {note.id}` in a terminal."
        )
    if writer == "external" and note.origin != "external":
        raise InvalidInputError(
            f"This conversation has read outside content, so it cannot change note {note.id}. The user can, with "
            f"`byheart edit {note.id}` or `byheart forget {note.id}`."
        )
