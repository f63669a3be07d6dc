"""Keep a note's text from being read as a heading, a second bullet or a comment. Each escape is reversible."""

import re

FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,})")

_COMMENT = re.compile(r"<(\\*)!--")
_ESCAPED_COMMENT = re.compile(r"<\\(\\*)!--")
_HEADING = re.compile(r"^([ \t]*)(\\*(?:#{1,6}(?:\s|$)|[=-]+\s*$))")
_ESCAPED_HEADING = re.compile(r"^([ \t]*)\\(\\*(?:#{1,6}(?:\s|$)|[=-]+\s*$))")


def bullet(text: str, marker: str = "- ") -> list[str]:
    """The lines that show one note."""
    first, *rest = _outside_code(_COMMENT.sub(r"<\\\1!--", text), _HEADING, r"\1\\\2")
    indent = " " * len(marker.expandtabs(4))
    return [marker + first, *(indent + line if line.strip() else "" for line in rest)]


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return "\n".join(_outside_code(_ESCAPED_COMMENT.sub(r"<\1!--", text), _ESCAPED_HEADING, r"\1\2"))


def heading(topic: str) -> str:
    *words, last = _COMMENT.sub(r"<\\\1!--", topic).split(" ")
    return " ".join(["##", *words, "\\" + last if _is_hashes(last.lstrip("\\")) else last])


def unescape_heading(text: str) -> str:
    words = _ESCAPED_COMMENT.sub(r"<\1!--", text).split()
    if words and _is_hashes(words[-1]):  # the optional closing hashes
        words.pop()
    elif words and _is_hashes(words[-1].lstrip("\\")):
        words[-1] = words[-1][1:]
    return " ".join(words)


def _is_hashes(word: str) -> bool:
    return set(word) == {"#"}


def _outside_code(text: str, pattern: re.Pattern[str], replacement: str) -> list[str]:
    lines, in_code = [], False
    for line in text.split("\n"):
        in_code ^= bool(FENCE.match(line))
        lines.append(line if in_code else pattern.sub(replacement, line))
    return lines
