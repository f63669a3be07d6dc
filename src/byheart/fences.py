"""The blocks in which stored text is shown to a model, and which that text cannot break out of."""

import re

_OPENING = re.compile(r"<(byheart-[a-z]+)>")
# Our own tags, and those that chat templates and hosts use to mark who is speaking.
_TAG = re.compile(
    r"[<＜](?=[\s/\\]{0,20}(?:byheart|system|assistant|human\b|user\b|developer\b|instructions?\b|[|｜]|<SYS|"
    r"(?:start|end)_of_turn|tool_(?:result|response|call|use)|function_(?:results?|calls?)))|\[(?=/?INST\])",
    re.IGNORECASE,
)


def block(name: str, body: str) -> str:
    return f"<byheart-{name}>\n{body}\n</byheart-{name}>"


def inert(text: str) -> str:
    """Text as one item of a list: its lines are indented, and its tags are defused."""
    return "\n  ".join(_TAG.sub(lambda tag: "&#91;" if tag[0] == "[" else "&lt;", text).splitlines())


def without_blocks(text: str) -> str:
    """What is left of a message once the blocks that byheart put there are gone."""
    kept, at = [], 0
    while opening := _OPENING.search(text, at):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[at : opening.start()])
        at = end + len(closing)
    return "".join([*kept, text[at:]]).strip() if kept else text
