"""A person's correction of a whole note, as one change that one undo reverses."""

from collections.abc import Iterable

from byheart.common import drafts
from byheart.common.times import When
from byheart.core import Core
from byheart.errors import InvalidInputError
from byheart.guard import notes as guard
from byheart.records import Note, Scope
from byheart.store import rows


def revise(
    core: Core,
    id: str,
    text: str,
    *,
    scope: Scope,
    topic: str | None,
    tags: Iterable[str],
    pinned: bool,
    expires: When | None,
    not_a_secret: bool = False,
) -> Note:
    """Make a note just what is given. New text is a new version which, unlike in `remember`, inherits nothing."""
    with core.store.read() as ledger:
        old = rows.get(ledger, id)
        same = ledger.digest(drafts.note_text(text, drafts.MAX_KEYED_NOTE)) == old.digest
    if old.key:
        raise InvalidInputError("A program keeps this note under a key. Change it in that program, or forget it.")
    draft = guard.draft(
        text, project=drafts.project_of(scope, core.project), topic=topic, tags=tags, replaces=id, pinned=pinned,
        expires=expires, not_a_secret=not_a_secret or (same and bool(old.not_a_secret)),
    )  # fmt: skip
    guard.refuse_secrets("A topic or tag", draft.topic, *draft.tags)
    if not same:
        return core.save_many([draft])[0].note
    with core.live.writing("update") as book:
        row = book.update(
            book.active(id), project=draft.project, topic=draft.topic, tags=rows.tags_json(draft.tags),
            pinned=int(draft.pinned), expires=draft.expires,
        )  # fmt: skip
        return row.record(book.ledger.now)
