"""What the model is sent: a prompt and messages. Secrets are taken out as each message comes in."""

import hashlib
import json
from collections.abc import Sequence

from byheart.agent.budget import Budget
from byheart.common.messages import Body, Message, read_all
from byheart.core import history, recording
from byheart.errors import InvalidInputError, NotFoundError
from byheart.guard.trust import Exposure
from byheart.memory import Memory
from byheart.records import Session
from byheart.store import sessions
from byheart.store.ledger import token
from byheart.tools.spec import Api, Schema

_PROMPT = f"{history.OWN}prompt-"  # then the API, a digest of the tools and instructions, and a token
_WHOLE = f"{history.OWN}result-"


class Conversation:
    """One that lives in this process alone."""

    def __init__(self, instructions: str) -> None:
        self.system = instructions
        self.turns: list[Body] = []
        self._settled = 0  # so many turns are known to be sendable, which keeps a step's cost from growing
        self._altered = False

    def messages(self) -> list[Body]:
        return self.turns[: self._settled] + history.sendable(self.turns[self._settled :], altered=self._altered)

    def refresh(self, budget: Budget) -> None:
        """Get ready for a new message: calls that were interrupted are answered."""
        self.turns = self.messages()
        self._settled = len(self.turns)

    def with_notes(self, text: str, budget: Budget) -> Body:
        """The person's message."""
        return {"role": "user", "content": text}

    def add(self, *bodies: Body) -> None:
        ready = recording.prepared(read_all(bodies))
        self.turns += [message.body for message in ready.messages]
        if ready.altered:
            self._altered, self._settled = True, 0

    def set_aside(self, result: Body) -> None:
        """Keep a result that was too long to send whole."""

    def compact(self, summary: str, recent: list[Body], budget: Budget) -> None:
        """Put a summary in place of all but the `recent` messages."""
        exposure = Exposure()
        for body in self.turns:
            exposure.read(Message(body))
        self._settled = 0
        self.turns = [
            history.summary(summary, 0, outside=exposure.outside).body,
            *history.sendable(recent, altered=True),
        ]


class Recorded(Conversation):
    """One that is also a session of a memory. Each turn is on disk before anything follows from it."""

    def __init__(self, instructions: str, memory: Memory, session: str, api: Api, tools: Sequence[Schema]) -> None:
        super().__init__(instructions)
        self._instructions, self._memory, self._session, self._api = instructions, memory, session, api
        self._setup = f"{_PROMPT}{api}:{hashlib.sha256(json.dumps([instructions, tools]).encode()).hexdigest()[:8]}:"
        self._unrecorded: list[Body] = []
        self._first = 0  # no turn before this position is still sent
        self._recorded = -1  # how many turns the session has, unless someone else has added to it

    def refresh(self, budget: Budget) -> None:
        with self._memory.core.store.read() as ledger:
            known = sessions.find(ledger, self._session)
        if not known or known.turns != self._recorded or known.altered:  # the last, if something was erased
            self._load(known, budget)
        super().refresh(budget)

    def _load(self, known: Session | None, budget: Budget) -> None:
        """The prompt is the stored one, since Anthropic binds thinking blocks to it and to the tools."""
        with self._memory.core.store.read() as ledger:
            prompt = sessions.last_with_prefix(ledger, self._session, _PROMPT)
        if known and known.project not in (None, self._memory.project):
            raise InvalidInputError(f"That session belongs to the project {known.project}. Resume it from there.")
        if prompt and (api := prompt.id.removeprefix(_PROMPT).partition(":")[0]) != self._api:
            raise InvalidInputError(f"That session's turns are in another API's form. Resume it with {api}:NAME.")
        if prompt and prompt.id.startswith(self._setup):
            self.system = str(prompt.content)
        else:
            self._new_prompt(budget)
            if known and known.turns:
                with self._memory.core.store.write() as ledger:
                    sessions.mark(ledger, self._session, "", altered=True)
        self.turns, self._first = (self._memory.messages(self._session), self._first) if known else ([], 0)
        self._settled, self._altered, self._recorded = len(self.turns), False, known.turns if known else 0

    def with_notes(self, text: str, budget: Budget) -> Body:
        notes = self._memory.context(text, max_chars=min(1500, budget.request // 16))
        return {"role": "user", "content": f"{notes}\n\n{text}" if notes else text}

    def add(self, *bodies: Body) -> None:
        added = self._memory.record(self._session, [*self._unrecorded, *bodies])
        super().add(*bodies)
        self._unrecorded, self._recorded = [], self._recorded + added

    def set_aside(self, result: Body) -> None:
        self._recorded += self._memory.record(self._session, [result | {"id": _WHOLE + token()}])

    def compact(self, summary: str, recent: list[Body], budget: Budget) -> None:
        with self._memory.core.store.read() as ledger:
            turns = sessions.turns(ledger, self._session, self._first)
        # Results are merged and made up for sending, so only the other messages can be counted off against turns.
        starts = [t.position for t in turns if not t.id.startswith(history.OWN) and _is_said(dict(t.message))]
        count = sum(map(_is_said, recent))
        keep = starts[-count] if count else turns[-1].position + 1
        self._memory.compact(self._session, summary, keep=keep)
        self._first = keep
        self._new_prompt(budget)  # the thinking blocks go anyway, so the notes can be brought up to date
        self.add()
        self.refresh(budget)

    def _new_prompt(self, budget: Budget) -> None:
        """It is recorded with the next turn, so that a chat in which nothing was said leaves no session."""
        notes = self._memory.context(max_chars=min(6000, budget.request // 8))
        self.system = f"{self._instructions}\n\n{notes}".strip()
        self._unrecorded = [{"role": "system", "content": self.system, "id": self._setup + token()}]


def latest_session(memory: Memory) -> str:
    """The agent's own latest session in the open project, as opposed to one that was imported or captured."""
    with memory.core.store.read() as ledger:
        for session in sessions.listed(ledger, memory.project or ""):
            if session.project == memory.project and sessions.last_with_prefix(ledger, session.id, _PROMPT):
                return session.id
    raise NotFoundError("The agent has no session here yet. Leave out --continue.")


def _is_said(body: Body) -> bool:
    return not Message(body).results() and bool(history.sendable([body], altered=True))
