"""The table of secrets that are known by what they are called, and what each takes for its value."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart.guard import secret_mentions as mentions
from byheart.guard import secret_values as values
from byheart.guard.secret_mentions import NEAR, REACH, Mention


def _is_password(mention: Mention) -> bool:
    value, link = mention.value, mention.link
    if link == NEAR:
        return mention.name.lower() not in _ALSO_WORDS and values.is_surely_password(value)
    if mention.name.lower() in _ALSO_WORDS and not mention.is_variable:
        is_verb = mention.name.lower() == "pass" and (link.endswith(" to ") or not link.strip(" ,("))
        if is_verb and "user" not in mention.before[-40:].lower():
            return False
        return len(value) >= 6 and " " not in value and values.is_password(value) and any(map(str.isalpha, value))
    if " " in value:
        if mention.quoted and mention.is_assignment and not values.is_ordinary(value) and values.is_set(value):
            return values.is_passphrase(value) or any(map(values.is_password, value.split()))
        return values.is_passphrase(value) and (mention.quoted or link.endswith((" is ", ": ", "=")))
    if not link.strip(" ,(") and not mention.before.endswith("--"):  # "password hunter22", but not "password 2024"
        return values.is_password(value) and len(value) >= 6
    return values.is_password(value) or _is_plain_password(mention)


def _is_plain_password(mention: Mention) -> bool:
    """A word with no digit or sign counts only where the text can hardly mean anything else."""
    value, link = mention.value, mention.link
    if mention.is_variable or (mention.is_assignment and mention.quoted):
        return values.is_set(value) and not values.is_ordinary(value)
    is_code = mention.is_assignment and (link.endswith(("= ", ":")) or "_" in value or value[1:] != value[1:].lower())
    is_owned = mention.ends_clause and re.search(_OWNED, f"{mention.before[-40:]}{link[:5]}".lower())
    is_told = mention.quoted or bool(is_owned) or (mention.ends_clause and mention.is_assignment)
    return is_told and not is_code and values.is_set(value) and not values.is_ordinary(value)


def _is_pin(mention: Mention) -> bool:
    name, digits = mention.name.lower(), mention.value.strip("#*").replace("-", "").replace(" ", "")
    if not digits.isdigit() or not (3 if name in ("cvv", "cvc") else 4) <= len(digits) <= 12:
        return False
    if mention.link == NEAR and (mention.name != "PIN" or re.fullmatch(r"(?:19|20)\d\d|\d+00", digits)):
        return False
    if name == "pin" and not mention.name.isupper():  # also a verb, a part of a chip and a mark on a map
        is_told = mention.ends_clause or mention.quoted or len(mention.link) < 5
        return is_told and mention.link.strip() not in ("", "to") and mention.qualifier not in ("version", "gpio")
    return not re.fullmatch(r"\d{4}-\d\d-\d\d", mention.value)


def _is_code(mention: Mention) -> bool:
    if mention.link == NEAR or not any(map(str.isdigit, mention.value)):
        return False
    if mention.qualifier in ("recovery", "backup"):
        return values.is_password(mention.value) and len(mention.value) >= 8
    return (mention.qualifier in _LOCKS or not _LOCKS.isdisjoint(mention.link.split())) and _is_pin(mention)


def _is_token(mention: Mention) -> bool:
    if len(mention.value) < 8 or " " in mention.value:
        return False
    name, value, qualifier = mention.name.lower(), mention.value, mention.qualifier
    if qualifier in _NOT_SECRET or value.startswith(_PUBLIC) or "PUBLIC_" in mention.before[-40:].rpartition(" ")[2]:
        return False
    is_named = qualifier in _SECRET or name == "secret"
    if mention.link == NEAR:
        return (is_named or name == "token") and len(value) >= 20 and values.is_token(value)
    is_wifi = re.search(r"wi-?fi|wpa|wlan", mention.before[-30:].lower())
    may_be_made_up = is_wifi or (is_named and (mention.is_variable or mention.quoted))
    if may_be_made_up and values.is_password(value):
        return True
    if not values.is_token(value):
        return False
    if is_named or name != "key":
        return True
    # Most keys are those of maps, rows and caches.
    in_url = mention.before.endswith(("?", "&"))
    in_prose = mention.before.endswith(" ") and bool(qualifier)
    in_prose &= bool(mention.link.strip()) or mention.before.endswith(f" {qualifier.title()} ")  # "the Azure key ..."
    return len(value) >= 20 and ":" not in value and (in_url or in_prose or (mention.is_variable and bool(qualifier)))


def _is_login(mention: Mention) -> bool:
    if mention.link == NEAR:
        return values.is_surely_password(mention.value) and mention.name.lower() not in ("account", "auth")
    return values.is_password(mention.value) and len(mention.value) >= 6 and not mention.value.isdigit()


def _is_seed(mention: Mention) -> bool:
    return mention.value.count(" ") >= 11 and values.is_passphrase(mention.value)


class Rule(NamedTuple):
    kind: str
    names: str  # separated by "|"
    accepts: Callable[[Mention], bool]
    needs: Callable[[str], bool] = bool  # a quick look at the text, so that most notes compile no pattern
    lead: str = ""  # what stands between the link and the value


def _has_odd_word(text: str) -> bool:
    long = (word[1:] for word in text.split() if len(word) >= 6)
    return any(
        any(map(str.isdigit, word)) or (len(word) > 10 and word.lower() != word != word.upper()) for word in long
    )


def _has_digits(text: str) -> bool:
    return sum(map(text.count, "0123456789")) >= 3


def _has_lock(text: str) -> bool:
    return _has_digits(text) and any(map(text.lower().__contains__, (*_LOCKS, "recovery", "backup")))


_PASSWORDS = (
    "password|passwd|passphrase|passcode|pass|storepass|keypass|pwd|pw|psk|passwort|kennwort|mot de passe|mdp"
    "|contraseña|contrasena|clave|senha|wachtwoord|lösenord|hasło|şifre|şifresi|şifrem"
    "|пароль|密码|密碼|パスワード|비밀번호|पासवर्ड"
)
_TOKENS = "token|pat|authorization|auth|cookie|sessionid|sessid|jeton|токен|令牌|トークン"
_USER = r"""(?:\(["'])?[\w.@-]{1,60}(?::| / | and |["'], ?)"""

RULES = (
    Rule("a password", _PASSWORDS, _is_password),
    Rule("a PIN", "pin|cvv|cvc|geheimzahl|пин-код|暗証番号", _is_pin, _has_digits),
    Rule("an access code", "code|combination", _is_code, _has_lock),
    Rule("an API key", "key|schlüssel|clé|chave|ключ|密钥|キー", _is_token, _has_odd_word),
    Rule("an access token", _TOKENS, _is_token, _has_odd_word),
    Rule("a secret", "secret|credential|credentials", _is_token, _has_odd_word),
    Rule("a password", "login|log in|sign in|credentials|creds|account|auth", _is_login, _has_odd_word, _USER),
    Rule("a recovery phrase", "seed phrase|recovery phrase|mnemonic|seed words", _is_seed),
)
KINDS = frozenset(rule.kind for rule in RULES)

_NAMES = [(name, rule) for rule in RULES for name in rule.names.split("|")]
_ALSO_WORDS = ("pass", "pwd", "pw", "psk", "clave", "mdp")
_LOCKS = {
    "door", "gate", "alarm", "garage", "safe", "lock", "lockbox", "padlock", "keypad", "entry", "access", "security",
    "unlock", "pin",
}  # fmt: skip
_SECRET = {
    "api", "secret", "access", "private", "auth", "app", "application", "license", "licence", "encryption", "signing",
    "master", "account", "subscription", "admin", "service", "client", "bearer", "refresh", "bot", "role", "shared",
    "deploy", "consumer", "hmac", "aes", "wifi", "wpa", "product", "recovery",
}  # fmt: skip
_NOT_SECRET = {
    "public", "pub", "publishable", "site", "cache", "primary", "foreign", "sort", "partition", "row", "object",
    "idempotency", "dedup", "lookup", "host", "gpg", "pgp", "ssh", "kms", "storage", "routing", "project", "issue",
    "page", "next", "continuation", "pagination", "cursor", "sync", "resume", "design", "redis",
}  # fmt: skip
_PUBLIC = ("pk_", "pk-", "sb_publishable_", "phc_", "age1", "AAAAB3Nza", "AAAAC3Nza", "SHA256:", "sha256", "sha512")
_OWNED = (
    r"\b(?:my|our|his|her|their|the|mein|unser|das|mon|le|mi|la|minha|мой)\b[\w' -]{0,35}\Z| for \Z|(?:\A|[,.] ) is \Z"
)


def scan(text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each value that the text calls a secret."""
    for name, rule in _NAMES:
        if name in lowered and rule.needs(text):
            yield from _named(rule, name, text, lowered)


def _named(rule: Rule, name: str, text: str, lowered: str) -> Iterator[tuple[str, int, int]]:
    position = reached = 0
    while (start := lowered.find(name, position)) >= 0:
        position = end = start + len(name)
        if not mentions.is_word(text, start, end):
            continue
        for mention in mentions.linked(text, lowered, start, end, rule.lead):
            stop = mention.start + len(mention.value)
            if rule.accepts(mention):
                yield rule.kind, mention.start, stop
                position = max(position, stop)
                break
            if not mention.quoted and " " not in mention.value:
                position = max(position, stop - 40)  # a long word is read once, however many names are in it
        else:
            if end >= reached - REACH // 2:  # and a sentence too
                strays = mentions.nearby(text, lowered, start, end)
                yield from ((rule.kind, m.start, m.start + len(m.value)) for m in strays if rule.accepts(m))
                reached = end + REACH
