"""The review page: a person reads and corrects their memory in a browser."""

from fastapi import APIRouter

from byheart.server.pages import door, editing, reading
from byheart.server.pages.visit import Handler, endpoint, nowhere

_ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/", reading.notes),
    ("GET", "/search", reading.search),
    ("GET", "/topics", reading.topics),
    ("GET", "/projects", reading.projects),
    ("GET", "/review", reading.queue),
    ("GET", "/duplicates", reading.duplicates),
    ("GET", "/sessions", reading.sessions),
    ("GET", "/session", reading.transcript),
    ("GET", "/next", reading.next_session),
    ("GET", "/changes", reading.changes),
    ("POST", "/undo", editing.undo),
    ("GET", "/new", editing.new),
    ("POST", "/new", editing.add),
    ("GET", "/notes/{id}", reading.note),
    ("GET", "/notes/{id}/edit", editing.edit),
    ("POST", "/notes/{id}/edit", editing.revise),
    ("POST", "/notes/{id}/{action}", editing.act),
    ("POST", "/leave", editing.leave),
    ("GET", "/{anything:path}", nowhere),
]

router = APIRouter(include_in_schema=False)
router.add_route("/", door.enter, methods=["GET", "POST"], include_in_schema=False)
router.add_route("/static/{name}", door.static, include_in_schema=False)
for _method, _path, _handler in _ROUTES:
    router.add_route(door.ROOT + _path, endpoint(_handler), methods=[_method], include_in_schema=False)
