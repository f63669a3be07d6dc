"""Keep each hook's last failure for `byheart doctor`, since a host shows little or nothing of it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from byheart.errors import ByheartError
from byheart.guard import secrets
from byheart.integrations.hosts.hooks import EVENTS
from byheart.integrations.hosts.scratch import Scratch

TIMEOUT = 30  # seconds, after which the host ends a hook

_WAITED_FOR = ("start", "prompt")  # the others may be cut short whenever the host exits
_UNFINISHED = "It was interrupted, or ran out of time."


@contextmanager
def watched(scratch: Scratch, hook: str) -> Iterator[None]:
    """A success clears the last failure. A hook that is killed cannot say so, so that is written beforehand."""
    if hook in _WAITED_FOR:
        scratch.write("failure", hook, (time.time(), _UNFINISHED))
    try:
        yield
    except Exception as error:
        with suppress(OSError):
            scratch.write("failure", hook, (time.time(), reason(error)))
        raise
    scratch.remove("failure", hook)


def reason(error: Exception) -> str:
    return secrets.redact(str(error) if isinstance(error, ByheartError) else f"{type(error).__name__}: {error}")[:500]


def take(scratch: Scratch) -> list[str]:
    """Each failure is told once, or that of a hook that never runs again would be a problem for ever."""
    found = []
    for hook, event in EVENTS.items():
        at, why = scratch.read("failure", hook) or (0, None)
        if why and (why != _UNFINISHED or time.time() - at > TIMEOUT):
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
            found.append(f"Claude Code's {event} hook failed on its last run, at {when}. {why}")
            scratch.remove("failure", hook)
    return found
