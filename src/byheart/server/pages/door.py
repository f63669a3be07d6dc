"""The way in: a link's token becomes a cookie, and the page's forms carry proof that they are its own.

A browser sends a host's cookies to all its ports, and SameSite counts them as one site. So the page lives under a path
that only the token's holder can work out, and the cookie is confined to it: no other local server is ever sent it.
"""

import hmac
from urllib.parse import quote, unquote

from fastapi import Request, Response

from byheart.server.pages import render

ROOT = "/m/{key}"

_LONGEST_TOKEN = 1500


async def enter(request: Request) -> Response:
    """The token is checked on arrival, so that a refused one leaves the address too."""
    given = (await fields(request) if request.method == "POST" else request.query_params).get("token", "")
    if not (token := given.strip()[:_LONGEST_TOKEN]):
        return locked(None)
    response = render.redirect(f"{root_of(token)}/")
    secure = request.url.scheme == "https"
    # Lax, since Strict would drop the cookie when the link is followed from another site. No GET changes anything.
    response.set_cookie(
        _cookie(_key(token)), quote(token), path=root_of(token), httponly=True, samesite="lax", secure=secure
    )
    return response


def locked(why: str | None, status: int = 401, typed: str = "") -> Response:
    return render.page("door", status=status, why=why, typed=typed)


def token_in(request: Request) -> str | None:
    key = request.path_params["key"]
    token = unquote(request.cookies.get(_cookie(key), ""))
    return token if token and _same(_key(token), key) else None


def shut(response: Response, token: str) -> Response:
    response.delete_cookie(_cookie(_key(token)), path=root_of(token), httponly=True)
    return response


def root_of(token: str) -> str:
    return ROOT.format(key=_key(token))


def proof_of(token: str) -> str:
    return _derived(token, "form")


def proves(proof: str, token: str) -> bool:
    return _same(proof, proof_of(token))


async def fields(request: Request) -> dict[str, str]:
    async with request.form() as form:
        return {name: value for name, value in form.items() if isinstance(value, str)}


async def static(request: Request) -> Response:
    return render.asset(request.path_params["name"])


def _cookie(key: str) -> str:
    return f"byheart-{key}"  # a name that another server cannot guess, and so cannot shadow


def _key(token: str) -> str:
    return _derived(token, "path")


def _derived(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), f"byheart page {purpose}".encode(), "sha256").hexdigest()[:24]


def _same(first: str, second: str) -> bool:
    return hmac.compare_digest(first.encode(), second.encode())
