"""Templates and files, and the headers that every answer of the page carries."""

import hashlib
from importlib.resources import files
from typing import Any

from fastapi import Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from byheart.common import times
from byheart.server.pages import display, wording

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, the page's own forms would post `Origin: null`
    "X-Content-Type-Options": "nosniff",
}
_TYPES = {"base.css": "text/css", "parts.css": "text/css", "icon.svg": "image/svg+xml"}
_ASSETS = {name: (files(__package__) / "static" / name).read_bytes() for name in _TYPES}
_EDITION = hashlib.sha256(b"".join(_ASSETS.values())).hexdigest()[:8]

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True,
    auto_reload=False,
)  # fmt: skip
_templates.globals |= {"edition": _EDITION, "wording": wording}
_templates.filters |= {
    "day": times.day,
    "date": wording.date,
    "clock": wording.clock,
    "counted": wording.counted,
    "number": "{:,}".format,
    "visible": display.visible,
    "marked": display.marked,
    "compared": display.compared,
    "around": display.around,
    "shares": display.shares,
    "spoken": display.spoken,
}


def page(name: str, /, *, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates.get_template(f"{name}.html").render(values), status, _HEADERS)


def redirect(address: str) -> Response:
    return RedirectResponse(address, 303, _HEADERS)


def asset(name: str) -> Response:
    if name not in _ASSETS:
        return Response("There is no such file.", 404, _HEADERS, "text/plain")
    return Response(_ASSETS[name], 200, _HEADERS | {"Cache-Control": "max-age=31536000, immutable"}, _TYPES[name])
