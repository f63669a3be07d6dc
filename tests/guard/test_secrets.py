import json
import random

import fake_secrets
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from byheart.guard import secrets

KEY = fake_secrets.key()
SETS = ["", "_second", "_third", "_fourth"]
SENTENCES = [case for name in SETS for case in fake_secrets.sentences("secrets" + name)]
PASSWORD = "walrus" + "4711"


def values(text):
    return [text[start:end] for _, start, end in secrets.find(text)]


def test_secrets_in_varied_sentences_are_covered_whole():
    missed = [text for text, secret in SENTENCES if not any(secret in value for value in values(text))]
    assert len(SENTENCES) > 800
    assert len(missed) < 0.01 * len(SENTENCES), missed


def test_little_else_is_covered():
    wide = [text for text, secret in SENTENCES if values(text) not in ([secret], [])]
    assert len(wide) < 0.02 * len(SENTENCES), wide


def test_ordinary_lines_pass():
    lines = [line for name in SETS for line in fake_secrets.ordinary("ordinary" + name, each=8)]
    assert len(lines) > 500
    assert [line for line in lines if secrets.find(line)] == []


@pytest.mark.parametrize("form", fake_secrets.VENDORS, ids=lambda form: form.partition("<")[0])
def test_a_vendors_key_needs_no_words_around_it(form):
    rng = random.Random(1)
    for key in (fake_secrets.filled(form, rng) for _ in range(50)):
        assert values(f"see ({key}).") == [key]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"API_KEY={KEY}", "API_KEY=[redacted: an Anthropic API key]"),
        (f"My password is {PASSWORD}. Thanks", "My password is [redacted: a password]. Thanks"),
        (f"İİİ password: {PASSWORD}", "İİİ password: [redacted: a password]"),
        (f"postgres://app:{PASSWORD}@db/shop", "postgres://app:[redacted: a password]@db/shop"),
        (f'password = "it\'$ {PASSWORD}"', 'password = "[redacted: a password]"'),
        ("The PIN is 4711, ok?", "The PIN is [redacted: a PIN], ok?"),
    ],
    ids=range(6),
)
def test_the_marker_names_the_kind(text, expected):
    assert secrets.redact(text) == expected


def test_a_private_key_that_was_cut_short_is_found():
    cut = fake_secrets.private_key(random.Random(0))[:200]
    assert values(f"It begins {cut}") == [cut]


def test_a_secret_cannot_hide_in_a_marker():
    assert PASSWORD not in secrets.redact(f"[redacted: password is {PASSWORD}]")


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("depth", [1, 2])
def test_secrets_are_found_through_json_escapes(depth, ascii_only):
    for text, secret in SENTENCES[::3]:
        wrapped = f"first line\n{text}"
        for _ in range(depth):
            wrapped = json.dumps({"text": wrapped, "n": 1}, ensure_ascii=ascii_only)
        result = secrets.redact(wrapped)
        for _ in range(depth):
            result = json.loads(result)["text"]
        assert result == secrets.redact(f"first line\n{text}"), secret


def test_a_number_in_json_becomes_a_string():
    arguments = json.dumps({"pin": 4711, "next": 4712})
    expected = {"pin": "[redacted: a PIN]", "next": 4712}
    assert json.loads(secrets.redact(arguments)) == expected
    assert json.loads(json.loads(secrets.redact(json.dumps([arguments])))[0]) == expected


PIECES = [
    KEY,
    PASSWORD,
    "password",
    "PIN",
    "4711",
    " is ",
    ": ",
    "=",
    '"',
    "\\",
    "\n",
    " ",
    "[redacted: a password]",
    ",",
    "é",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
JSON = st.recursive(
    TEXTS | st.integers() | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=6
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS, JSON)
def test_redaction_leaves_nothing_to_find_and_keeps_json_valid(text, data):
    assert secrets.find(secrets.redact(text)) == []
    result = secrets.redact(json.dumps([data]))
    assert secrets.find(result) == []
    assert len(json.loads(result)) == 1


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("password", PASSWORD, True),
        ("dbPassword", "walrusbanjo", True),
        ("password", f'a"b {PASSWORD}', True),
        ("pin", 4711, True),
        ("x-api-key", fake_secrets.filled("<h32>", random.Random(0)), True),
        ("key", fake_secrets.filled("<h32>", random.Random(0)), False),
        ("password", "${DB_PASSWORD}", False),
        ("password", "[redacted: a password]", False),
        ("password", True, False),
        ("password", {"type": "string"}, False),
        ("password_file", "/run/secrets/db1", False),
        ("max_tokens", 4096, False),
    ],
    ids=range(12),
)
def test_fields_are_judged_by_name_and_value(name, value, expected):
    assert secrets.is_secret_field(name, value) is expected


@pytest.mark.parametrize("piece", ["password=", "key ", "eyJ-", "://a:", "sk-", "\\", "-----BEGIN PRIVATE KEY-----"])
def test_a_key_is_found_after_much_hostile_text(piece):
    assert values(piece * (50_000 // len(piece)) + f"\n\n{KEY}")[-1] == KEY
