"""Join a tool call that reaches the server to the Claude Code conversation that made it.

Before a tool that writes, a hook files the conversation under the call's id, which the server is sent too.
"""

import time
from dataclasses import replace
from typing import Any

from byheart.core import Core
from byheart.integrations.hosts.scratch import Scratch
from byheart.integrations.hosts.transcript import Conversation, catch_up
from byheart.store import sessions
from byheart.tools import Tools
from byheart.tools.spec import ToolResult

WRITING_TOOLS = ("save_note", "delete_note")
PATIENCE = 3.0  # Claude Code writes its transcript a moment after it acts
_PAUSE = 0.03
_UNSEEN = (
    "byheart could not see this conversation, so it assumes that outside content was read. That is always so for a "
    "subagent. Otherwise the user can find the cause with `byheart doctor`."
)


def announce(scratch: Scratch, call_id: str, conversation: Conversation) -> None:
    scratch.write("call", call_id, conversation)


def call(core: Core, scratch: Scratch, call_id: str, name: str, arguments: dict[str, Any]) -> ToolResult:
    """Run a tool that writes, as trusted as its conversation. One that cannot be seen is not trusted."""
    announced = scratch.read("call", call_id)
    scratch.remove("call", call_id)
    conversation = Conversation(*announced) if announced else None
    if conversation is None or not _recorded_up_to(core, scratch, conversation, call_id):
        result = Tools(core, None, (), outside=True).call(name, arguments, messages=[])
        return replace(result, text=f"{result.text}\n{_UNSEEN}")
    with core.store.read() as ledger:
        turns = sessions.turns(ledger, conversation.session)
    typed = [{"role": "user", "content": turn.text} for turn in turns if turn.role == "user"]
    return Tools(core, conversation.session, ()).call(name, arguments, messages=typed)  # the session knows what it read


def _recorded_up_to(core: Core, scratch: Scratch, conversation: Conversation, call_id: str) -> bool:
    """Rows are written in order: once the call is there, so is all that the model had read."""
    deadline = time.monotonic() + PATIENCE
    while call_id not in catch_up(core, scratch, conversation).calls:
        if time.monotonic() > deadline:
            return False
        time.sleep(_PAUSE)
    return True
