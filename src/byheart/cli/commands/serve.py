"""Serve memory over HTTP."""

import sys
from datetime import UTC, datetime, timedelta

import click

from byheart import tokens
from byheart.cli import output
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.common import extras
from byheart.common.home import default_home, is_url
from byheart.core import DEFAULT_USER
from byheart.memory import Memory

_LINK_HOURS = 8
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # and the address that reaches them from here


@command()
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, metavar="N", help="0 picks one.  [default: 8765]")
@click.option("--allow-host", "names", multiple=True, metavar="NAME", help="Another name to answer to. Repeatable.")
@click.option("--workers", type=click.IntRange(1), default=1, metavar="N", help="Processes: one a core.  [default: 1]")
@click.option(
    "--rate", type=click.IntRange(1), metavar="N", help="Requests a second for each token and worker.  [default: 200]"
)
@click.option(
    "--link/--no-link", default=None, help="Print a link that signs you in.  [default: on loopback, at a terminal]"
)
def serve(
    run: Run, host: str, port: int, names: tuple[str, ...], workers: int, rate: int | None, link: bool | None
) -> None:
    """Serve a REST API, MCP and the review page.

    Every user of the home is served, and every request needs a token: see byheart token.

    Examples:
      byheart serve
      byheart serve --home postgresql://db/memory --host 0.0.0.0 --allow-host memory.example.com --workers 4
    """
    with extras.needs("server"):
        from byheart.server import run as server
        from byheart.server.gate import LOOPBACK
        from byheart.server.limits import Limits

    if not host or (host in _EVERYWHERE and not names):
        raise click.UsageError("To listen on every address, give --host 0.0.0.0 and the server's name as --allow-host.")
    if run.project is not None:
        raise click.UsageError("A server has no project of its own: each request names one. Drop --project.")
    home = default_home() if run.home is None else run.home
    tokens.verify(home, tokens.NOBODYS)  # a database that cannot be used fails now, and not each request
    if link is None:  # a log must hold no token, nor may an agent's shell be handed a person's
        has_user = run.user is not DEFAULT_USER or not is_url(home)
        link = host in LOOPBACK and not names and has_user and run.at_terminal and sys.stdout.isatty()
    with server.listen(host, port) as listener:
        here = _EVERYWHERE.get(host, host)
        url = f"http://{f'[{here}]' if ':' in here else here}:{listener.getsockname()[1]}"
        _announce(run, url, _link(home, run.user, url) if link else None)
        if host not in LOOPBACK:
            output.warn("This is plain HTTP, so tokens and notes can be read on the way. Put a TLS proxy in front.")
        server.serve(listener, home, (*LOOPBACK, here, *names), Limits(rate=rate) if rate else Limits(), workers)


def _link(home: str, user: str, url: str) -> str:
    with Memory(home, user=user) as memory:
        expires = datetime.now(UTC) + timedelta(hours=_LINK_HOURS)
        return f"{url}/?token={tokens.create(memory, role='person', name='byheart serve', expires=expires).secret}"


def _announce(run: Run, url: str, link: str | None) -> None:
    if run.json:
        return output.as_json({"url": url, "link": link})
    output.say(Styled("Serving", "good"), f" {url}, with the API at /openapi.json and MCP at /mcp.")
    if link:
        return output.say(f"Review your memory, for {_LINK_HOURS} hours, at ", Styled(link, "id"))
    return output.hint("Make a token with `byheart token create`, or start with --link for a link that signs you in.")
