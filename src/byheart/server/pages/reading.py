"""The pages that only show."""

from fastapi import Response

from byheart.common import drafts
from byheart.records import Kind, Note, Scope, Status
from byheart.server.pages.visit import Visit
from byheart.upkeep import browsing, review
from byheart.upkeep.browsing import Topic, Window

_HITS = 100  # ranked once for all pages, so that none repeats another
_TURNS = 50
_CHANGES = 20
_CHECKED = 50  # notes, for duplicates


def notes(visit: Visit) -> Response:
    scope: Scope | None = visit.choice("scope", Scope)
    status: Status = visit.choice("status", Status) or "active"
    found, topic = browsing.topics(visit.core, scope, status), None
    if name := drafts.topic_of(visit.query.get("topic")):
        topic = next((t for t in found if drafts.folded(t.name) == drafts.folded(name)), Topic(name, 0, (name,)))
    elif "untitled" in visit.query:
        topic = Topic("", 0, ("",))
    page = browsing.notes(visit.core, visit.window(20), scope, status, topic)
    return visit.show("notes", page=page, topics=found, topic=topic, scope=scope, listed=status)


def topics(visit: Visit) -> Response:
    found = browsing.topics(visit.core, visit.choice("scope", Scope), visit.choice("status", Status) or "active")
    return visit.show("topics", page=visit.window(100).of(found))


def projects(visit: Visit) -> Response:
    return visit.show("projects", page=visit.window(50).of(visit.projects))


def search(visit: Visit) -> Response:
    query, kind = visit.query.get("q", "").strip(), visit.choice("kind", Kind)
    hits = visit.memory.recall(query, limit=_HITS, kind=kind) if query else []
    return visit.show("search", page=visit.window(10).of(hits), query=query, kind=kind, capped=len(hits) == _HITS)


def note(visit: Visit) -> Response:
    found = visit.memory.get(visit.id)
    versions = visit.memory.versions(found.id)
    page = visit.window(10).of(versions[::-1])
    earlier = {version.replaced_by: version for version in versions}
    similar = _similar(visit, found) if visit.query.get("done") == "add" and found.status == "active" else []
    return visit.show("note", note=found, latest=versions[-1], page=page, earlier=earlier, similar=similar)


def _similar(visit: Visit, note: Note) -> list[Note]:
    draft = visit.core.draft(note.text, not_a_secret=note.not_a_secret)
    return [other for other in visit.core.similar(draft) if other.id != note.id]


def queue(visit: Visit) -> Response:
    return visit.show("review", page=review.awaiting(visit.core, visit.window(10)))


def duplicates(visit: Visit) -> Response:
    return visit.show("duplicates", page=review.duplicates(visit.core, visit.window(_CHECKED)))


def sessions(visit: Visit) -> Response:
    return visit.show("sessions", page=browsing.session_list(visit.core, visit.window(20)))


def transcript(visit: Visit) -> Response:
    chosen = visit.number("turn")
    window = visit.window(_TURNS) if chosen is None else Window(chosen // _TURNS + 1, _TURNS)
    session, page = browsing.transcript(visit.core, visit.query.get("id", ""), window)
    return visit.show("session", session=session, page=page, chosen=chosen)


def next_session(visit: Visit) -> Response:
    message = visit.query.get("message", "").strip()
    added = visit.memory.context(message) if message else None
    return visit.show("next", opening=visit.memory.context(), message=message, added=added)


def changes(visit: Visit) -> Response:
    found = browsing.changes_before(visit.core, visit.number("before"), _CHANGES + 1)
    return visit.show("changes", changes=found[:_CHANGES], more=len(found) > _CHANGES)
