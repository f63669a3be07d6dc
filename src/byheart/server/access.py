"""Who is calling. The token alone decides, and it is looked up for every request."""

from dataclasses import dataclass, field

from starlette.requests import HTTPConnection

from byheart import tokens
from byheart.core import Location
from byheart.server.limits import Allowances, Limits
from byheart.server.problems import FloodError, UnauthorizedError
from byheart.server.rights import AgentMemory, ServedMemory
from byheart.tokens import Role, Token

__all__ = ["Caller", "Door", "FloodError", "UnauthorizedError", "authenticate"]


@dataclass(frozen=True, slots=True)
class Caller:
    home: Location = field(repr=False)
    token: Token

    @property
    def user(self) -> str:
        return self.token.user

    @property
    def role(self) -> Role:
        return self.token.role

    def memory(self, project: str | None = None) -> ServedMemory:
        """The user's memory, for a `with` block. An agent's raises `ForbiddenError` for what only a person may do."""
        kind = ServedMemory if self.role == "person" else AgentMemory
        return kind(self.home, user=self.user, project=str(project) if project else None)  # a name, never a path


class Door:
    """Admits tokens, and turns floods away before they reach the store."""

    def __init__(self, home: Location, limits: Limits) -> None:
        self.home = home
        self._requests = Allowances(limits.rate, limits.burst)
        self._failures = Allowances(limits.failures, limits.burst)

    def admit(self, secret: str, address: str) -> Caller:
        key = hash(secret)
        if self._requests.spent(key):
            raise FloodError("This token is sending too many requests. Slow down, and try again.")
        # A token that has worked is still looked up, so a guesser cannot lock out those who share their address.
        if key not in self._requests and self._failures.spent(address):
            raise FloodError("Too many bad tokens have come from this address. Wait, and try again.")
        if not (token := tokens.verify(self.home, secret)):
            self._requests.forget(key)
            self._failures.charge(address)
            raise UnauthorizedError(
                "The token is missing, unknown, expired or revoked. Make one with `byheart token create`."
            )
        self._requests.charge(key)
        return Caller(self.home, token)


def authenticate(request: HTTPConnection, token: str) -> Caller:
    """The token's bearer. This reads the store, so call it on a thread.

    Raises `UnauthorizedError` for a bad token, `FloodError` for too many requests, and `StorageError`.
    """
    door: Door = request.app.state.door
    return door.admit(token, request.client.host if request.client else "")
