"""What byheart does at each of Claude Code's events. Only `prompt` and `stop` load the model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from byheart import context
from byheart.common import drafts
from byheart.core import Core
from byheart.integrations.hosts import calls
from byheart.integrations.hosts.scratch import Scratch
from byheart.integrations.hosts.transcript import Conversation, catch_up
from byheart.memory import Memory

EVENTS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "stop": "Stop",
    "end": "SessionEnd",
}

_PROMPT_CHARS = 1500
_EMBEDDED = 2000


class Reply(NamedTuple):
    for_model: str = ""
    for_person: str = ""


class Hooks:
    """Each method is named in `EVENTS`, and takes what Claude Code sent."""

    def __init__(self, open_memory: Callable[[], Memory], scratch: Scratch, conversation: Conversation) -> None:
        self._open, self._scratch, self._conversation = open_memory, scratch, conversation

    def start(self, event: dict[str, Any]) -> Reply:
        """A resumed session still has what it was given. Any other start, compaction included, has nothing."""
        given = self._given()[0] if event.get("source") == "resume" else set()
        with self._open() as memory:
            block, waiting = context.without(memory.context(), given), memory.waiting()
        self._keep(given | context.ids_in(block), waiting)
        return Reply(block, _to_review(waiting))

    def prompt(self, event: dict[str, Any]) -> Reply:
        prompt, (given, told) = drafts.query_of(event.get("prompt", "")), self._given()
        with self._open() as memory:
            known = given.union(catch_up(memory.core, self._scratch, self._conversation).notes)
            notes = [note for note in memory.core.bearing_on(prompt) if note.id not in known]
            waiting = memory.waiting()
            findings = _findings_on(memory.core, prompt) - known if waiting else set()
        block = context.relevant(notes, _PROMPT_CHARS, len(findings))
        self._keep(given | context.ids_in(block) | findings, waiting)
        return Reply(block, _to_review(waiting) if waiting > told else "")

    def tool(self, event: dict[str, Any]) -> Reply:
        if not event.get("agent_id"):  # a subagent's conversation is not in the transcript
            calls.announce(self._scratch, str(event.get("tool_use_id")), self._conversation)
        return Reply()

    def stop(self, event: dict[str, Any]) -> Reply:
        """This runs in the background, so it embeds the new turns, which the next prompt would have to wait for."""
        with self._open() as memory:
            catch_up(memory.core, self._scratch, self._conversation)
            memory.core.finder.embed_late(_EMBEDDED)
        self._scratch.prune()
        return Reply()

    def end(self, event: dict[str, Any]) -> Reply:
        with self._open() as memory:
            catch_up(memory.core, self._scratch, self._conversation)
        return Reply()

    def _given(self) -> tuple[set[str], int]:
        """The notes that hooks have given this session, and how many the person was last told await review."""
        ids, waiting = self._scratch.read("given", self._conversation.session) or ((), 0)
        return set(ids), waiting

    def _keep(self, ids: set[str], waiting: int) -> None:
        self._scratch.write("given", self._conversation.session, (sorted(ids), waiting))


def _findings_on(core: Core, prompt: str) -> set[str]:
    return {note.id for note in core.bearing_on(prompt, loadable=False) if note.origin == "external"}


def _to_review(count: int) -> str:
    return (
        f"byheart: {count:,} note{'s' * (count != 1)} to review. Run `byheart review` in a terminal." if count else ""
    )
