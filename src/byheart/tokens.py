"""Tokens for `byheart serve`. Each carries its user's name, so that its hash is found in that user's own store."""

import base64
import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

from byheart.common import drafts, times
from byheart.common.home import expanded, file_name
from byheart.common.times import When
from byheart.core import Location
from byheart.errors import InvalidInputError, NotFoundError
from byheart.guard import notes as guard
from byheart.memory import Memory
from byheart.store import tokens as stored
from byheart.store.tokens import Role, TokenRow

__all__ = ["NOBODYS", "Issued", "Role", "Token", "create", "listed", "revoke", "verify"]

NOBODYS = f"byheart_LQ_{0:048}"  # well formed and never issued: verifying it shows whether the store answers
_TOKEN = re.compile(r"byheart_([A-Za-z0-9_-]{2,1400})_[0-9a-f]{48}")
_ID = re.compile(r"[0-9a-f]{12}")


@dataclass(frozen=True, slots=True)
class Token:
    """What is known of a token. Its id is no secret, and opens nothing."""

    id: str
    user: str
    role: Role
    name: str
    at: datetime
    expires: datetime | None


@dataclass(frozen=True, slots=True, repr=False)
class Issued:
    """A new token. Its `secret` is what a client sends, and cannot be shown again."""

    secret: str
    token: Token


def create(memory: Memory, *, role: Role = "agent", name: str = "", expires: When | None = None) -> Issued:
    """Issue a token for this memory's user."""
    now, end = times.now(), times.expiry(expires)
    if end is not None and end <= now:
        raise InvalidInputError("That token would have expired already. Give a time in the future.")
    user = base64.urlsafe_b64encode(memory.user.encode()).decode().rstrip("=")
    secret = f"byheart_{user}_{secrets.token_hex(24)}"
    label = name and guard.name_of(name, "A token's name")
    row = TokenRow(*_hashed(secret), drafts.choice(role, Role, "role"), label, now, end)
    stored.add(memory.core.store.database, row)
    return Issued(secret, _token(row, memory.user))


def listed(memory: Memory) -> list[Token]:
    """The user's tokens that still work, oldest first."""
    return [_token(row, memory.user) for row in stored.listed(memory.core.store.database)]


def revoke(memory: Memory, id: str) -> Token:
    """End a token. No worker remembers tokens, so its very next request fails."""
    row = stored.remove(memory.core.store.database, id) if _ID.fullmatch(id) else None
    if not row:
        raise NotFoundError("This user has no token with that id. See the ids with `byheart token list`.")
    return _token(row, memory.user)


def verify(home: Location, secret: str) -> Token | None:
    """The token, if it was issued and has neither expired nor been revoked. Asking creates nothing."""
    user = _user_in(secret)
    if user is None or not _may_exist(home, user):
        return None
    id, hash = _hashed(secret)
    with Memory(home, user=user) as memory:
        row = stored.find(memory.core.store.database, id)
    return _token(row, user) if row and hmac.compare_digest(row.hash, hash) else None


def _hashed(secret: str) -> tuple[str, bytes]:
    """The id and the hash. With 192 random bits to guess, a slow hash would add nothing."""
    hash = hashlib.sha256(secret.encode()).digest()
    return hash[:6].hex(), hash


def _user_in(secret: str) -> str | None:
    if not (found := _TOKEN.fullmatch(secret)):
        return None
    try:
        return drafts.name_of(base64.urlsafe_b64decode(found[1] + "==").decode(), "A user's name")
    except ValueError:
        return None


def _may_exist(home: Location, user: str) -> bool:
    """Opening a local store would create it, while a server's gains no row until it is written to."""
    return "://" in str(home) or (expanded(home) / file_name(user) / "memory.db").is_file()


def _token(row: TokenRow, user: str) -> Token:
    return Token(row.id, user, row.role, row.name, times.moment(row.at), times.moment(row.expires))
