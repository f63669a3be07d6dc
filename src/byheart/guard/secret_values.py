"""Tells a real secret from what stands in the same place: a placeholder, a variable, a path or a word."""

import re
from binascii import a2b_base64
from functools import cache
from itertools import pairwise

_LONGEST = 400  # the start of a value is enough to judge it by
_STAND_INS = (
    "xxxx", "...", "…", "***", "•••", "example", "placeholder", "redacted", "changeme", "change_me", "change-me",
    "your_", "your-", "yourpass", "yourapi", "yourtoken", "yoursecret", "_here", "-here", "replace", "dummy",
    "${", "{{",
)  # fmt: skip
_REFERENCE = r"""(?x)
    \$[A-Z_][A-Z0-9_]* | \$[a-z_][a-zA-Z_:]* | \$\d | \$\(.* | %\(?\w+\)?[%s] | %s
  | [<{\[(].*[>}\])] | [<{\[(][A-Za-z_-]*
  | [A-Z][A-Z0-9]*(?:_[A-Z0-9]*[A-Z]\d?)+                          # the name of a variable
  | [a-z][a-z0-9+]*://.* | arn:.* | (?:~|\.\.?)/.* | [A-Z]:[\\/].* | /?[a-z_.][a-z0-9_.-]*(?:/[a-z0-9_.-]+)+/?
  | [A-Za-z_$][\w.:>$-]*[(\[](?:[\w.,=^\ ]*[)\]].*|[a-z_.]*|[a-z]?'.*)  # a call or an index
  | [A-Za-z_$][A-Za-z_]*(?:(?:\??\.|->|::)[A-Za-z_]+)+!?           # an attribute, or a file's name
  | [a-z_]+=.* | \[\^.* | ![a-z]+                                  # an argument, a pattern, a YAML tag
  | [\w.]*[a-z\d](?:Key|Token|Secret|Password)(?:[A-Z][a-z]{3,})* | \w+_password\d?
  | [\w.+-]+@[\w-]+(?:\.[a-z]{2,})+
"""
_TERMS = r"""(?xi)
    (?:argon|pbkdf|sha|md|aes|rsa|base|utf|oauth|fido|wpa|ed|[hre]s|scram-sha|pbkdf2-sha|x|v|ipv|tls|ntlmv|log4j|ec)
    -?\d[\d.]*(?:id|i|d)?(?:-[a-z\d]+){0,2}
  | 1password | [2m]fa | auth0 | k8s | s3 | n/a | \d+(?:\+|st|nd|rd|th|[smhdx]|ms|px) | \d+[-–]\d{1,2}
  | \d+\+?-?(?:bit|byte|char|character|digit|day|hour|minute|word|letter|factor)s?(?:-[a-z]+)?
  | \d{4}-\d\d-\d\d.* | \d{1,2}[:/.]\d{1,2}(?:[:/.]\d{1,4})?
"""
_TYPES = {
    "none", "null", "nil", "true", "false", "yes", "no", "on", "off", "undefined", "str", "string", "text", "int",
    "bytes", "bool", "boolean", "any", "optional", "required", "password", "passwd", "pass", "pwd", "passphrase",
    "secret", "token", "mypassword", "value", "varchar", "secretstr", "empty", "env",
}  # fmt: skip

# What is said about a password, as opposed to what one is. Endings such as -ed and -able cover most other such words.
_ORDINARY = """
    a an the and or but not no of to in on at by for from with as is are was be it its this that these those my our your
    his her their i we you he she they me us them all any some one two here there where what which when if so too very
    must should can will may has have had do does don't use see ask enter type get put keep never always only now again
    also still just same different other another new old long short weak strong good bad fine ok okay great easy hard
    simple complex wrong right incorrect invalid valid safe unsafe secure insecure private public blank unknown known
    unset set reset lost gone kept sent shown given taken stolen broken forgotten hidden written chosen built read held
    random unique default plain plaintext cleartext common important mandatory necessary temporary permanent enough
    ready stale due dead up down out over below above inside outside elsewhere somewhere nowhere everywhere mine yours
    ours something nothing anything everything please field input prompt policy manager hash form page screen length
    minimum maximum min max least characters digits letters numbers symbols case lowercase uppercase user username name
    login email phone birthday bcrypt scrypt argon vault keychain keyring bitwarden lastpass keepass keepassxc dashlane
    tbd todo test local remote later soon today tomorrow yesterday first last next best better worse worst fresh lame
    terrible awful stupid critical essential crucial confidential personal identical similar obvious current obsolete
    numeric alphanumeric static dynamic correct auto manual data key code text number integer object bearer basic
    passwort kennwort senha wachtwoord falsch richtig sicher geheim abgelaufen leer
    ancient recent decent lousy rubbish silly dumb boring tricky memorable huge tiny incorrecta correcta segura
    obligatoria faux obligatoire requis errada
"""
_ENDINGS = ("ed", "ing", "ly", "able", "ible", "less", "ive", "tion", "ment", "ful")


def is_filled_in(value: str) -> bool:
    """Not a placeholder such as `your-key-here` or `sk-xxxx`."""
    lowered = value[:_LONGEST].lower()
    if len(value) > 60 and _changes(value[:_LONGEST]) > 20:  # long random text spells short words by chance
        return "example" not in lowered
    return not any(stand_in in lowered for stand_in in _STAND_INS)


def is_generated(value: str) -> bool:
    """What follows a vendor's prefix is neither a placeholder nor a name made of words."""
    return is_filled_in(value) and len(set(value[-_LONGEST:])) > 7 and _changes(value[:_LONGEST]) > 3


def is_set(value: str) -> bool:
    """A value in a place that only a password takes: anything but a stand-in for one."""
    return (
        len(value) >= 4
        and is_filled_in(value)
        and value.lower() not in _TYPES
        and any(map(str.isalnum, value))
        and not re.fullmatch(_REFERENCE, value[:_LONGEST])
    )


def is_password(value: str) -> bool:
    """A value that cannot be taken for a word of the sentence, since it mixes letters with digits or signs."""
    has_sign = any(sign in value.rstrip("!?") for sign in "!@#$%^&*+=~?")
    is_mixed = has_sign or any(map(str.isdigit, value)) or (len(value) >= 8 and _is_jumbled(value))
    return is_mixed and is_set(value) and not re.fullmatch(_TERMS, value[:_LONGEST])


def is_surely_password(value: str) -> bool:
    """Unlike a host, a ticket, a hash or a name in code, so that it needs no word to point at it."""
    if not 8 <= len(value) <= 40 or sum(map(str.isalpha, value)) < 3 or not is_password(value):
        return False
    if re.search(r"[/=]|\A[@#]|\A[0-9a-f-]+\Z|\A[A-Z0-9_-]+\Z|\A(?:[A-Z][a-z]{2,})+\d[A-Z]?\Z", value):
        return False
    has_sign = any(sign in value.rstrip("?") for sign in "!@#$%^&*")
    return has_sign or (value.isalnum() and _is_jumbled(value)) or bool(re.fullmatch(r"[A-Za-z-]{4,}\d{2,4}", value))


def is_ordinary(value: str) -> bool:
    """Words that describe a password ("expired", "case-sensitive") or name one ("db_password")."""
    words = re.split(r"[-_/ ]", value[:_LONGEST].lower().rstrip("!?."))
    ordinary = sum(map(_is_common, words))
    return 2 * ordinary >= len(words) or words[-1] in _TYPES or words[-1].endswith("password") or not value.isascii()


def is_passphrase(value: str) -> bool:
    """Several words that do not read as a sentence."""
    words = value.lower().split()
    if not 3 <= len(words) <= 24 or not value.isascii() or not all(map(str.isalnum, words)):
        return False
    if len(words) >= 12:
        return 3 * sum(map(_is_common, words)) <= len(words) and _TYPES.isdisjoint(words[:1])
    return not any(_is_common(word) for word in words if word != "correct")


def _is_common(word: str) -> bool:
    return word in _common_words() or (len(word) > 5 and word.endswith(_ENDINGS))


@cache
def _common_words() -> frozenset[str]:
    return frozenset({*_TYPES, *_ORDINARY.split()})


def is_token(value: str) -> bool:
    """Long enough, and random enough, to be a key that a machine made."""
    return len(value) >= 12 and value.isascii() and " " not in value and _is_jumbled(value) and is_set(value)


def is_url_password(value: str) -> bool:
    return is_set(value) and not re.match(r"\d{1,5}[?#,]", value)  # a port, with an address further on


def is_basic_login(value: str) -> bool:
    """Base64 of `user:password`."""
    if len(value) % 4 or value.endswith("==="):
        return False
    user, colon, password = a2b_base64(value).decode("latin-1").partition(":")
    return bool(colon) and (user + password).isascii() and (user + password).isprintable() and is_set(password or user)


def has_key_body(block: str) -> bool:
    return _changes(block[40:_LONGEST]) > 6


def is_card(value: str) -> bool:
    """A card network's prefix and length, and Luhn's check digit."""
    digits = "".join(filter(str.isdigit, value))
    issued = r"4\d{15}|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}"
    total = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return total % 10 == 0 and len(set(digits)) > 1 and bool(re.fullmatch(issued, digits))


def _changes(value: str) -> int:
    """How often letters and digits, or small letters and capitals, give way to one another."""
    return sum(
        a.isalnum() and b.isalnum() and (a.isdigit() != b.isdigit() or (a.islower() and b.isupper()))
        for a, b in pairwise(value)
    )


def _is_jumbled(value: str) -> bool:
    """Random text changes between kinds of character often, and little of it falls into runs that could be words."""
    value = value[:_LONGEST]
    words = re.findall(r"[A-Z]?[a-z]{3,}", value)
    wordy = sum(len(word) for word in words if re.search("[g-z]", word) and re.search("[aeiouyAEIOU]", word))
    changes = _changes(value)
    return changes >= 3 and (wordy < 0.6 * len(value) or changes > 0.3 * len(value))
