"""An agent loop of your own, with byheart as its memory: python own_loop.py "Remember that I use vim." """

import sys
from uuid import uuid4

from anthropic import Anthropic

from byheart import Memory

client, session = Anthropic(), uuid4().hex

with Memory() as memory:
    tools = memory.tools(session=session)
    system, schemas = f"{tools.instructions}\n\n{memory.context()}", tools.schemas("anthropic")
    messages = [{"role": "user", "content": sys.argv[1]}]
    for _ in range(10):
        reply = client.messages.create(
            model="claude-sonnet-5-6", max_tokens=2048, system=system, tools=schemas, messages=messages
        )
        messages.append({"role": "assistant", "content": reply.content})
        if reply.stop_reason != "tool_use":
            break
        results = []
        for call in (block for block in reply.content if block.type == "tool_use"):
            result = tools.call(call.name, call.input, messages=messages)
            answer = {"tool_use_id": call.id, "content": result.text, "is_error": result.is_error}
            results.append({"type": "tool_result", **answer})
        messages.append({"role": "user", "content": results})
    memory.record(session, messages)
    print("".join(block.text for block in reply.content if block.type == "text"))
