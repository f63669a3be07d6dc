"""Reads which value a text gives to a name: `NAME=value`, "my password is ...", "use ... as the token".

It looks a bounded way to either side of the name, which keeps a scan linear.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ENDS_A_WORD = ("password", "passwd", "passwort", "key", "token", "secret", "sessionid", "sessid")  # as in PGPASSWORD
_CHANGED = r"(?:set|chang|updat|rotat|switch)\w* [^.\n]{0,40}\Z"

_ASSIGNED = r"""(?x)
    (?:[_.-]?(?:\d{1,2}|prod|production|dev|staging|live|test|value|base|b64|new|old))?
    (?: ["'`*\]]{0,3} [ \t]{0,20} (?::\ ?\w{3,9}\ =|:=|=>|=(?!=)|:(?!:)|：) (?:\*\*(?=\ ))? [ \t]{0,20}
      | (?<=password)> | ["'],\ ?(?=["']) | "?,?\s{1,20}"?value"?[:=]\ ? )
"""
_SAID = r"""(?x)
    (?:\ (?:code|number|here|d['’]accès))? [`*"']{0,2}
    (?: \ (?:(?:for|to|of|on|at|in|from|i|we|that|you|für|vom|zum|de|du|del|pour|para|da|do|per|di|voor|от|для)\ |\()
        (?:[^\n\0.,;!?]|\.(?=\w)){1,60}? )??
    (?: (?: (?:\ (?:is|was|are|be|(?:should|will|must)\ be|remains|ist|lautet|heißt|est|es|é|è|är|to|with|as|это)|['’]s)
            (?:\ (?:now|still|just|currently|always|actually|simply|literally|set\ to|changed\ to|reset\ to))*+
          | \ (?:has\ been\ |got\ )?(?:changed|reset|set|updated|rotated)\ to ) (?::\s{1,4}|,?\ {1,3})
      | \ ?(?::|\ [-–—=]|->|→)\s{1,4} | \?\ (?:it['’]?s|it\ is)\  | ,\ (?:which\ is|it['’]?s|it\ is)\  )
  | \ ?(?:是|为|為|改成了?|改为|设置?为|は|는|은)[:：、]?\ ?
"""
_BESIDE = r",? \(?|: ?\r?\n[ \t]{0,20}"
NEAR = "near"  # stands for the link of a value that only shares a sentence with the name
REACH = 120
_MODIFIES = (
    r" (?:polic|manag|hash|reset|rule|login|auth|flow|page|form|id\b|rotat|refresh|limit|count|contract|address|bug"
    r"|fix|header|name|leak|expir)"
)
_NEW_SENTENCE = r"[.!?] (?!(?:That|It|This)\W{1,2}i?s )|\n"
_STRAY = r"""(?<![^\s(`"'“])(?=[^\s\d]{0,60}\d)[\w!@#$%^&*+=?~/-]{4,200}+(?=[.,;:)`'”]{0,3}(?:[\s"]|\Z))"""
_INTRODUCED = (  # words that say that what follows is a place, a person or an id
    r"\b(?:on|in|at|for|from|to|of|by|via|under|see|commit|sha|hash|id|uuid|ticket|issue|pr|branch|version|host"
    r"|server|user"
    r"|username|account|project|client|tenant|request|named|called|ssid|network|model|room)(?: is|:)? [(`\"']?\Z"
)
_OPENING = r"""```\w{0,9}\n|\*\*(?=\w)|b?["']|[`“‘„«「]"""
_CLOSING = dict(zip("\n*\"'`“‘„«「", ["\n```", r"\*\*", *"\"'`”’“»」"], strict=True))
_QUOTED = r" ?([^\n\0]{{1,300}}?) ?{}(?![A-Za-z0-9])"
_BARE = r"""[`"']?((?:(?![&;,][\w-]{1,30}[=:]|</)[!#-_a-~\xa1-\u024f\u0400-\u04ff])++)"""
_WORDS = r'[a-z]{2,12}(?: [a-z]{2,12}){2,23}(?=[.,;]?(?:[\r\n"]|\Z)|\. )'
_CLAUSE_END = r'[ \t\r]*(?:[\n;&<#]|\Z)|[.,!]?"|[.,!](?:\s|\Z)| -'
_NAME_END = r"\Z|[^\w -]| (?:for|to|on|in|when|and|if|at|of|now)\b"
_NAMED_AFTER = r" (?:as|is|for|als|comme|como) (?:(?:the|my|our|your|a|an) (?:[\w-]{1,20} ){0,3})?\Z"


class Mention(NamedTuple):
    """A name, and a value that the text gives it."""

    before: str  # what leads up to the name
    name: str
    link: str  # from the name to the value, in lower case
    value: str
    start: int
    quoted: bool
    ends_clause: bool
    is_assignment: bool = False

    @property
    def qualifier(self) -> str:
        """The word before the name: "api" in "API key", "API_KEY" and "apiKey"."""
        found = re.search(r"([A-Z]?[a-z]++|[A-Z]++)(?:\d|'s)?[ _.-]?\Z", self.before[-16:])
        return found[1].lower() if found else ""

    @property
    def is_variable(self) -> bool:
        """As in an environment file, where nothing but a value can follow."""
        return self.name.isupper() and self.is_assignment and ("=" in self.link or self.before.endswith("_"))


def is_word(text: str, start: int, end: int) -> bool:
    name, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    if not name.isascii():
        return True
    starts = not (before.isascii() and before.isalpha()) or (before.islower() and name[0].isupper())
    return not (after.isascii() and after.islower()) and (starts or name.lower() in _ENDS_A_WORD)


def linked(text: str, lowered: str, start: int, end: int, lead: str) -> Iterator[Mention]:
    """Each way to read the text as giving a value to the name at `start`. `lead` must stand before the value."""
    before, name = text[max(start - 260, 0) : start], text[start:end]
    for pattern in (_ASSIGNED, _SAID, _BESIDE):
        link = re.compile(pattern).match(lowered, end)
        if link and lead:
            link = re.compile(lead).match(lowered, link.end())
        if link and link[0].startswith(('",', "',")) and "value" not in link[0] and not (lead or name.isupper()):
            return  # a list of names, unlike define("DB_PASSWORD", "...")
        if not link or (link[0] == " to " and name.isascii() and not re.search(_CHANGED, before[-60:].lower())):
            continue
        for value, at, quoted in _values(text, link.end()):
            stop = at + len(value)
            ends_clause = re.match(_CLAUSE_END, text[stop : stop + 10])
            yield Mention(before, name, link[0], value, at, quoted, bool(ends_clause), pattern is _ASSIGNED)
        break
    if not lead and re.match(_NAME_END, lowered[end : end + 6]) and (found := re.search(_NAMED_AFTER, before[-90:])):
        stop = start - len(found[0])
        word = before[: -len(found[0])].rpartition(" ")[2].rpartition("\n")[2]
        for value, at, _ in _values(text, stop - len(word)):
            if at + len(value) <= stop:
                yield Mention(before, name, " is ", value, at, False, False)


def nearby(text: str, lowered: str, start: int, end: int) -> Iterator[Mention]:
    """The words with a digit in the name's sentence, or just after a question, that nothing else accounts for."""
    if re.compile(_MODIFIES).match(lowered, end):
        return
    first = max(start - REACH, 0)
    if not re.compile("[0-9]").search(text, first, end + REACH + 60):
        return
    first += max((stop.end() for stop in re.finditer(_NEW_SENTENCE, text[first:start])), default=0)
    stop = re.compile(r"\. |(?<!:)\n").search(text, end, end + REACH)
    last = stop.start() if stop else end + REACH
    for word in re.compile(_STRAY).finditer(text, first, last + 204):
        if word.start() >= last:
            break
        if not re.search(_INTRODUCED, text[max(word.start() - 16, 0) : word.start()].lower()):
            yield Mention(text[first:start], text[start:end], NEAR, word[0].rstrip("?"), word.start(), False, False)


def _values(text: str, start: int) -> Iterator[tuple[str, int, bool]]:
    """What the value at `start` may be, where it begins, and whether it is in quotes."""
    opening = re.compile(_OPENING).match(text, start)
    if opening and (quoted := re.compile(_QUOTED.format(_CLOSING[opening[0][-1]])).match(text, opening.end())):
        yield quoted[1], quoted.start(1), True
    elif bare := re.compile(_BARE).match(text, start):
        if words := re.compile(_WORDS).match(text, start):
            yield words[0], start, False
        value = bare[1].rstrip(".,;:'").removesuffix("**").rstrip(".,;:'")
        if value.endswith((")", "]", "}")) and not any(opener in value for opener in "([{"):
            value = value.rstrip(")]}.,;'")
        yield value, bare.start(1), False
