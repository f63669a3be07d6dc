"""Run the application under uvicorn."""

import socket
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from byheart.core import Location
from byheart.errors import ByheartWarning, InvalidInputError
from byheart.server import logs
from byheart.server.app import create_app
from byheart.server.limits import Limits

_GRACE = 10  # seconds for the requests in progress, after a signal to stop
_IDLE = 75  # seconds that an idle connection is kept: longer than a proxy keeps it, which is often 60


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInputError(f"Cannot listen on {host}: {error.strerror}. Give another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer's body waits 40 ms behind its head
    return listener


def serve(listener: socket.socket, home: Location, hosts: Sequence[str], limits: Limits, workers: int) -> None:
    """Until a signal. With several workers, one that dies is replaced."""
    config = uvicorn.Config(
        partial(_application, home, hosts, limits), factory=True, workers=workers, ws="none", log_config=logs.CONFIG,
        access_log=False, server_header=False, timeout_keep_alive=_IDLE, timeout_graceful_shutdown=_GRACE,
        timeout_worker_healthcheck=30,
    )  # fmt: skip
    if workers > 1:
        Multiprocess(config, [listener]).run()
    else:
        with suppress(KeyboardInterrupt):  # which uvicorn raises again once it has stopped in good order
            uvicorn.Server(config).run([listener])


def _application(home: Location, hosts: Sequence[str], limits: Limits) -> FastAPI:
    warnings.simplefilter("default", ByheartWarning)  # each once, and not for every request
    return create_app(home, hosts=hosts, limits=limits)
