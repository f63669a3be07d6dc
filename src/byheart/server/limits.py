"""How much one worker takes, in all and from each client."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass

_CLIENTS = 20_000  # remembered; one that is forgotten starts afresh


@dataclass(frozen=True, slots=True)
class Limits:
    body: int = 8 * 1024 * 1024  # bytes
    form: int = 1024 * 1024  # bytes for the page, whose bodies are read before their sender is known
    patience: float = 30  # seconds for a body to arrive
    at_once: int = 256  # requests in progress
    at_once_each: int = 64  # of those, for one user
    rate: float = 200  # requests a second, for each token
    failures: float = 10  # bad tokens a second, for each address
    burst: float = 5  # how many seconds' worth of either may come together


class Allowances:
    """A token bucket for each of the latest clients."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._most = rate, max(rate * burst, 1)
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, client: Hashable) -> bool:
        return client in self._buckets

    def spent(self, client: Hashable) -> bool:
        return self._left(client, time.monotonic()) < 1

    def charge(self, client: Hashable) -> None:
        with self._lock:
            now = time.monotonic()
            self._buckets[client] = (max(self._left(client, now) - 1, 0), now)
            self._buckets.move_to_end(client)
            if len(self._buckets) > _CLIENTS:
                self._buckets.popitem(last=False)

    def forget(self, client: Hashable) -> None:
        with self._lock:
            self._buckets.pop(client, None)

    def _left(self, client: Hashable, now: float) -> float:
        left, then = self._buckets.get(client, (self._most, now))
        return min(left + (now - then) * self._rate, self._most)
