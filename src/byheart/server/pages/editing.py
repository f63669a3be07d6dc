"""The forms. Each change answers with a redirect, whose notice offers to undo just that change."""

from collections.abc import Callable
from typing import Any

from fastapi import Response

from byheart.common import times
from byheart.errors import ByheartError, InvalidInputError, SecretError
from byheart.records import Note
from byheart.server.pages import door, render
from byheart.server.pages.visit import Visit, explained, nowhere
from byheart.upkeep import browsing, revising

_BLANK = dict.fromkeys(("text", "topic", "tags", "scope", "expires", "pinned", "not_a_secret"), "")


def new(visit: Visit) -> Response:
    scope = "project" if visit.project else "user"
    return _form(visit, None, {"scope": scope, "topic": visit.query.get("topic", "")})


def add(visit: Visit) -> Response:
    try:
        saved = visit.memory.remember(visit.form.get("text", ""), **_options(visit.form))
    except ByheartError as error:
        return _form(visit, None, visit.form, error)
    done = "known" if saved.duplicate else "add"
    return render.redirect(visit.url(f"/notes/{saved.note.id}", done=done, change=saved.change))


def edit(visit: Visit) -> Response:
    note = visit.memory.get(visit.id)
    if note.project and note.project != visit.project:  # or saving would move it to the open project
        return render.redirect(visit.url(f"/notes/{note.id}/edit", project=note.project))
    return _form(visit, note, _fields(note))


def revise(visit: Visit) -> Response:
    old, since = visit.memory.get(visit.id), visit.core.live.sync().revision
    options, shown = _options(visit.form), _fields(old)
    # A field cannot show a time of day, or a comma within a tag, so one that was left alone keeps its value.
    options |= {name: getattr(old, name) for name in ("tags", "expires") if visit.form.get(name) == shown[name]}
    try:
        note = revising.revise(visit.core, old.id, visit.form.get("text", ""), **options)
    except ByheartError as error:
        return _form(visit, old, visit.form, error)
    change = browsing.change_to(visit.core, old.id, since)
    return render.redirect(visit.url(f"/notes/{note.id}", done="edit" if change else "same", change=change))


def _options(form: dict[str, str]) -> dict[str, Any]:
    return {
        "scope": form.get("scope", "user"),
        "topic": form.get("topic"),
        "tags": form.get("tags", "").split(","),
        "pinned": "pinned" in form,
        "expires": form.get("expires") or None,
        "not_a_secret": "not_a_secret" in form,
    }


def _fields(note: Note) -> dict[str, str]:
    return {
        "text": note.text,
        "topic": note.topic or "",
        "tags": ", ".join(note.tags),
        "scope": note.scope,
        "expires": times.day(note.expires) if note.expires else "",
        "pinned": "on" * note.pinned,
    }


def _form(visit: Visit, note: Note | None, fields: dict[str, str], error: ByheartError | None = None) -> Response:
    status, message = explained(error) if error else (200, "")
    return visit.show(
        "form",
        status=status,
        note=note,
        fields=_BLANK | fields,
        error=message,
        secret=isinstance(error, SecretError),
        topics=browsing.topics(visit.core)[:50],
    )


def _restore(visit: Visit, old: Note) -> Note:
    """An old text becomes the newest version, in place of the one that the person was looking at."""
    current = visit.memory.get(visit.form.get("current", ""))
    options = {name: getattr(current, name) for name in ("scope", "topic", "tags", "pinned", "expires")}
    return revising.revise(visit.core, current.id, old.text, not_a_secret=old.not_a_secret, **options)


def _replace(visit: Visit, note: Note) -> Note:
    other = visit.form.get("other", "")
    return visit.memory.remember(
        note.text, scope=note.scope, replaces=other, expires=note.expires, not_a_secret=note.not_a_secret
    ).note


_ACTIONS: dict[str, Callable[[Visit, Note], Note]] = {
    "pin": lambda visit, note: visit.memory.update(note.id, pinned=True),
    "unpin": lambda visit, note: visit.memory.update(note.id, pinned=False),
    "forget": lambda visit, note: visit.memory.forget(note.id),
    "unforget": lambda visit, note: visit.memory.unforget(note.id),
    "approve": lambda visit, note: visit.memory.approve(note.id),
    "restore": _restore,
    "replace": _replace,
}


def act(visit: Visit) -> Response:
    action = visit.request.path_params["action"]
    if action not in _ACTIONS:
        return nowhere(visit)
    note, since = visit.memory.get(visit.id), visit.core.live.sync().revision
    if action in ("restore", "replace") and note.project not in (None, visit.project):
        raise InvalidInputError("That note belongs to another project. Open the project, and try again.")
    result = _ACTIONS[action](visit, note)
    change = browsing.change_to(visit.core, visit.form.get("other") or result.id, since)
    return visit.back(f"/notes/{result.id}", done=action if change else "same", change=change)


def undo(visit: Visit) -> Response:
    if (change := visit.number("change")) is None:
        raise InvalidInputError("No change was named. Choose one under Changes.")
    visit.memory.undo(change)
    return visit.back("/changes", done="undo")


def leave(visit: Visit) -> Response:
    return door.shut(render.redirect("/"), visit.token)
