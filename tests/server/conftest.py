"""A real server on a loopback port, in a thread of the test's own process."""

import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from byheart import Memory, tokens
from byheart.server.app import create_app


class Served:
    def __init__(self, home, url, stack):
        self.home, self.url, self._stack = home, url, stack

    def token(self, role="person", user="default", **options):
        with Memory(self.home, user=user) as memory:
            return tokens.create(memory, role=role, **options).secret

    def client(self, role="person", user="default", **options):
        """An HTTP client with a new token, or with none if `role` is None."""
        headers = {"Authorization": f"Bearer {self.token(role, user)}"} if role else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False, **options)
        return self._stack.enter_context(client)


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while not server.started:
                assert thread.is_alive()
                time.sleep(0.005)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(home):
    """Starts a server on the test's home, with these options of `create_app`."""
    with ExitStack() as stack:
        yield lambda **options: Served(home, stack.enter_context(running(create_app(home, **options))), stack)


@pytest.fixture
def server(serve):
    """Has `.url`, `.home`, `.token(role, user)` and `.client(role, user)`."""
    return serve()
