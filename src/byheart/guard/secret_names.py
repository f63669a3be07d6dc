"""Secrets that are known by what they are called: `NAME=value`, "my password is ...", "use ... as the token".

Each rule looks a bounded way to either side of a name, which keeps a scan linear.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart.guard import secret_values as values


class Mention(NamedTuple):
    """A name, and a value that the text gives it."""

    before: str  # what leads up to the name
    name: str
    link: str  # from the name to the value, in lower case
    value: str
    start: int
    quoted: bool
    ends_clause: bool

    @property
    def qualifier(self) -> str:
        """The word before the name: "api" in "API key", "API_KEY" and "apiKey"."""
        found = re.search(r"([A-Z]?[a-z]++|[A-Z]++)\d?[ _.-]?\Z", self.before[-16:])
        return found[1].lower() if found else ""

    @property
    def is_assignment(self) -> bool:
        return bool(re.fullmatch(_ASSIGNED, self.link))

    @property
    def is_variable(self) -> bool:
        """As in an environment file, where nothing but a value can follow."""
        return self.name.isupper() and self.is_assignment and ("=" in self.link or self.before.endswith("_"))


def _is_password(mention: Mention) -> bool:
    value, link = mention.value, mention.link
    if mention.name.lower() in _ALSO_WORDS and not mention.is_variable:
        is_long = len(value) >= 6 and " " not in value
        return is_long and values.is_password(value) and not value.isdigit() and not link.endswith(" to ")
    if " " in value:
        return values.is_passphrase(value) and (mention.quoted or link.endswith((" is ", ": ", "=")))
    if not link.strip(" ,(") and not mention.before.endswith("--"):  # "password hunter22", but not "password 2024"
        return values.is_password(value) and len(value) >= 6
    if values.is_password(value):
        return True
    if mention.is_variable or (mention.is_assignment and mention.quoted):
        return values.is_set(value) and not values.is_ordinary(value)
    is_code = mention.is_assignment and (link.endswith("= ") or "_" in value or value[1:] != value[1:].lower())
    is_telling = mention.is_assignment or mention.quoted or re.search(_OWNED, mention.before[-40:].lower())
    stands_alone = mention.quoted or mention.ends_clause
    return bool(is_telling) and stands_alone and not is_code and values.is_set(value) and not values.is_ordinary(value)


def _is_pin(mention: Mention) -> bool:
    name, digits = mention.name.lower(), mention.value.strip("#*").replace("-", "").replace(" ", "")
    if not digits.isdigit() or not (3 if name in ("cvv", "cvc") else 4) <= len(digits) <= 12:
        return False
    if name == "pin" and not mention.name.isupper():  # also a verb, and a part of a chip
        return mention.link.strip() not in ("", "to") and mention.qualifier not in ("version", "gpio")
    return not re.fullmatch(r"\d{4}-\d\d-\d\d", mention.value)


def _is_code(mention: Mention) -> bool:
    if mention.qualifier in ("recovery", "backup"):
        return values.is_password(mention.value) and len(mention.value) >= 8
    return mention.qualifier in _LOCKS and _is_pin(mention)


def _is_token(mention: Mention) -> bool:
    name, value, qualifier = mention.name.lower(), mention.value, mention.qualifier
    if qualifier in _NOT_SECRET or value.startswith(_PUBLIC) or "PUBLIC_" in mention.before[-40:].rpartition(" ")[2]:
        return False
    is_named = qualifier in _SECRET or name == "secret"
    if is_named and (mention.is_variable or mention.quoted) and len(value) >= 8 and values.is_password(value):
        return " " not in value
    if not values.is_token(value):
        return False
    if is_named or name != "key":
        return True
    # Most keys are those of maps, rows and caches.
    in_url = mention.before.endswith(("?", "&"))
    in_prose = mention.before.endswith(" ") and bool(qualifier) and bool(mention.link.strip())
    return len(value) >= 20 and (in_url or in_prose or (mention.is_variable and bool(qualifier)))


def _is_login(mention: Mention) -> bool:
    return values.is_password(mention.value) and len(mention.value) >= 6 and not mention.value.isdigit()


def _is_seed(mention: Mention) -> bool:
    return mention.value.count(" ") >= 11 and values.is_passphrase(mention.value)


class Rule(NamedTuple):
    kind: str
    names: str  # separated by "|"
    accepts: Callable[[Mention], bool]
    needs: Callable[[str], bool] = bool  # a quick look at the text, so that most notes compile no pattern
    lead: str = ""  # what stands between the link and the value


def _has_long_word(text: str) -> bool:
    return len(text) > 1000 or any(len(word) >= 10 for word in text.split())


def _has_digits(text: str) -> bool:
    return sum(map(text.count, "0123456789")) >= 3


RULES = (
    Rule(
        "a password",
        "password|passwd|passphrase|passcode|pass|pwd|pw|passwort|kennwort|mot de passe|mdp|contraseña|contrasena|clave"
        "|senha|wachtwoord|lösenord|hasło|şifre|şifresi|şifrem|пароль|密码|密碼|パスワード|비밀번호|पासवर्ड",
        _is_password,
    ),
    Rule("a PIN", "pin|cvv|cvc|geheimzahl|пин-код|暗証番号", _is_pin, _has_digits),
    Rule("an access code", "code|combination", _is_code, _has_digits),
    Rule("an API key", "key|schlüssel|clé|chave|ключ|密钥|キー", _is_token, _has_long_word),
    Rule("an access token", "token|pat|authorization|auth|cookie|sessionid|sessid|токен|令牌|トークン", _is_token, _has_long_word),
    Rule("a secret", "secret|credential|credentials", _is_token, _has_long_word),
    Rule("a password", "login|log in|sign in|credentials|creds", _is_login, _has_digits, r"[\w.@-]{1,60}(?::| ?/ ?)"),
    Rule("a recovery phrase", "seed phrase|recovery phrase|mnemonic|seed words", _is_seed),
)  # fmt: skip
KINDS = frozenset(rule.kind for rule in RULES)

_NAMES = [(name, rule) for rule in RULES for name in rule.names.split("|")]
_ALSO_WORDS = ("pass", "pwd", "pw", "clave", "mdp")
_ENDS_A_WORD = ("password", "passwd", "passwort", "key", "token", "secret", "sessionid", "sessid")  # as in PGPASSWORD
_LOCKS = frozenset("door gate alarm garage safe lock lockbox padlock keypad entry access security unlock pin".split())
_SECRET = frozenset(
    "api secret access private auth app application license licence encryption signing master account subscription "
    "admin service client bearer refresh bot role shared deploy consumer hmac aes wifi wpa product recovery".split()
)
_NOT_SECRET = frozenset(
    "public pub publishable site cache primary foreign sort partition row object idempotency dedup lookup host gpg pgp "
    "ssh kms storage routing project issue page next continuation pagination cursor sync resume design mon tur".split()
)
_PUBLIC = ("pk_", "pk-", "sb_publishable_", "phc_", "age1", "AAAAB3Nza", "AAAAC3Nza", "SHA256:", "sha256", "sha512")
_OWNED = r"\b(?:my|our|his|her|their|the|mein|unser|das|mon|le|mi|la|minha|мой)\b[\w' -]{0,30}\Z"
_CHANGED = r"(?:set|chang|updat|rotat|switch)\w* [^.\n]{0,40}\Z"

_ASSIGNED = r"""(?x)
    (?:[_.-]?(?:\d{1,2}|prod|production|dev|staging|live|test|value|base|b64|new|old))?
    (?: ["'`*\]]{0,3} [ \t]{0,20} (?::\ ?\w{3,9}\ =|:=|=>|=(?!=)|:(?!:)|：) (?:\*\*(?=\ ))? [ \t]{0,20}
      | (?<=password)> | "?,?\s{1,20}"?value"?[:=]\ ? )
"""
_SAID = r"""(?x)
    (?:\ (?:code|number))? [`*"']{0,2}
    (?: \ (?:(?:for|to|of|on|at|in|from|i|we|that|you|für|vom|zum|de|du|del|pour|para|da|do|per|di|voor|do|от|для)\ |\()
        (?:[^\n\0.,;!?]|\.(?=\w)){1,60}? )??
    (?: (?: (?:\ (?:is|was|are|be|remains|ist|lautet|est|es|é|è|är|to|with|as|это)|['’]s)
            (?:\ (?:now|still|just|currently|always|actually|simply|literally|set\ to|changed\ to|reset\ to))*+
          | \ (?:has\ been\ |got\ )?(?:changed|reset|set|updated|rotated)\ to ) (?::\s{1,4}|,?\ {1,3})
      | \ ?(?::|\ [-–—=]|->|→)\s{1,4} | \?\ (?:it['’]?s|it\ is)\  | ,\ (?:which\ is|it['’]?s|it\ is)\  )
  | \ ?(?:是|为|為|改成了?|改为|は|는|은)[:：、]?\ ?
"""
_BESIDE = r",? \(?"
_QUOTED = r"""(?:```\w{0,9}\n|\*\*(?=\w)|[`"'“‘„«「]) ?([^\n\0]{1,300}?) ?(?:\n```|\*\*|[`"'”’“»」])(?![A-Za-z0-9])"""
_BARE = r"""[`"']?((?:(?![&;,][\w-]{1,30}[=:]|</)[!#-_a-~\xa1-\u024f\u0400-\u04ff])++)"""
_WORDS = r"[a-z]{2,12}(?: [a-z]{2,12}){2,23}(?=[.,;]?(?:\n|\Z)|\. )"
_NAMED_AFTER = r"(?<!\S)(\S{4,200}+) (?:as|is|for|als|comme|como) (?:(?:the|my|our|your|a|an) (?:[\w-]{1,20} ){0,3})?\Z"


def scan(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each value that the text calls a secret."""
    for name, rule in _NAMES:
        if name in lowered and rule.needs(text):
            yield from _named(rule, name, text, lowered)


def _named(rule: Rule, name: str, text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    position = 0
    while (start := lowered.find(name, position)) >= 0:
        position = end = start + len(name)
        if not _is_word(text, start, end):
            continue
        for mention in _mentions(rule, text, lowered, start, end):
            stop = mention.start + len(mention.value)
            if rule.accepts(mention):
                yield rule.kind, mention.start, stop
                position = max(position, stop)
                break
            position = max(position, stop - 40)  # a long value is read once, however many names are in it


def _is_word(text: str, start: int, end: int) -> bool:
    name, before, after = text[start:end], text[start - 1 : start], text[end : end + 1]
    if not name.isascii():
        return True
    starts = not (before.isascii() and before.isalpha()) or (before.islower() and name[0].isupper())
    return not (after.isascii() and after.islower()) and (starts or name.lower() in _ENDS_A_WORD)


def _mentions(rule: Rule, text: str, lowered: str, start: int, end: int) -> Iterator[Mention]:
    """Each way to read the text as giving a value to the name at `start`."""
    before, name = text[max(start - 260, 0) : start], text[start:end]
    for pattern in (_ASSIGNED, _SAID, _BESIDE):
        link = re.compile(pattern).match(lowered, end)
        if link and rule.lead:
            link = re.compile(rule.lead).match(lowered, link.end())
        if not link or (link[0] == " to " and not re.search(_CHANGED, before[-60:].lower())):
            continue
        for value, at, quoted in _values(text, link.end()):
            stop = at + len(value)
            ends_clause = re.match(r"[ \t\r]*(?:[\n;&<#]|\Z)|[.,!](?:\s|\Z)| -", text[stop : stop + 10])
            yield Mention(before, name, link[0], value, at, quoted, bool(ends_clause))
        break
    if not rule.lead and not {"as", "is", "for", "als", "comme", "como"}.isdisjoint(before[-70:].split()[-5:]):
        found = re.search(_NAMED_AFTER, before)
        if found and re.match(r"\Z|[^\w -]| (?:for|to|on|in|when|and|if|at|of|now)\b", lowered[end : end + 6]):
            for value, at, _ in _values(text, start - len(before) + found.start()):
                yield Mention(before, name, " " if "password" in rule.kind else " is ", value, at, False, False)


def _values(text: str, start: int) -> Iterator[tuple[str, int, bool]]:
    """What the value at `start` may be, where it begins, and whether it is in quotes."""
    if quoted := re.compile(_QUOTED).match(text, start):
        yield quoted[1], quoted.start(1), True
    elif bare := re.compile(_BARE).match(text, start):
        if words := re.compile(_WORDS).match(text, start):
            yield words[0], start, False
        value = bare[1].rstrip(".,;:'").removesuffix("**").rstrip(".,;:'")
        if value.endswith((")", "]", "}")) and not any(opener in value for opener in "([{"):
            value = value.rstrip(")]}.,;'")
        yield value, bare.start(1), False
