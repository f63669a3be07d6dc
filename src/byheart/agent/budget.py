"""How the model's context is shared out. Sizes are bytes of JSON, since no tokenizer fits every model."""

import json
import re
from dataclasses import dataclass

from byheart.errors import InvalidInputError

DEFAULT_TOKENS = 100_000
FEWEST_TOKENS = 1_000

_FENCE = re.compile(r"<(/?)(byheart-\w+)>")


@dataclass
class Budget:
    tokens: int  # for a request and its reply together
    bytes_per_token: float = 3.0  # prose has about four

    def __post_init__(self) -> None:
        if self.tokens < FEWEST_TOKENS:
            raise InvalidInputError(f"The context must be at least {FEWEST_TOKENS:,} tokens.")

    @property
    def reply_tokens(self) -> int:
        return min(self.tokens // 5, 16_000)

    @property
    def request(self) -> int:
        """The largest size of a request."""
        return int((self.tokens - self.reply_tokens) * self.bytes_per_token)

    def learn(self, sent: int, counted: int) -> None:
        """Take the provider's count for a request, if it shows the text to be denser than was assumed."""
        if counted and sent > self.request // 4:  # in a short one, the provider's own additions would mislead
            self.bytes_per_token = min(Budget.bytes_per_token, 0.9 * sent / counted)

    def lowered(self, refused: int) -> "Budget | None":
        """A budget well below a request that the provider found too long, if there is one."""
        tokens = min(self.tokens, int(refused / self.bytes_per_token) + self.reply_tokens) * 3 // 4
        return Budget(tokens, self.bytes_per_token) if tokens >= FEWEST_TOKENS else None


def size(*values: object) -> int:
    return len(json.dumps(values, ensure_ascii=False).encode(errors="replace"))


def clipped(text: str, room: int) -> str:
    """As much of the text's start as fits, and a line that says what is missing."""
    if size(text) <= room:
        return text
    room = max(room - 100, 0)  # for that line
    start = text[:room]
    while start and size(start) > room:
        start = start[: len(start) * room // size(start)]
    tags = _FENCE.findall(start)
    closing = f"\n</{tags[-1][1]}>" if tags and not tags[-1][0] else ""  # erasure and trust look for whole blocks
    return f"{start}{closing}\n[{len(text) - len(start):,} more characters did not fit.]"
