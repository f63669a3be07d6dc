"""For any text: finds are in order, redaction leaves none and keeps JSON valid, and a key is never missed."""

import json
import sys
from itertools import pairwise
from pathlib import Path

import atheris
from common import run

with atheris.instrument_imports(include=["byheart.guard"]):
    from byheart.guard import secret_formats, secret_names, secrets, steering

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import fake_secrets

KEY = fake_secrets.key()


def redacted(text):
    found = secrets.find(text)
    assert all(0 <= secret.start < secret.end <= len(text) for secret in found)
    assert all(one.end <= following.start for one, following in pairwise(found))
    result = secrets.redact(text)
    assert not secrets.find(result)
    assert (result != text) == bool(found)
    return result


def is_json(text):
    try:
        return isinstance(json.loads(text), dict | list | str)
    except (ValueError, RecursionError):
        return False


def check(data):
    text = data.decode(errors="replace")
    steering.reason(text)
    assert is_json(redacted(text)) or not is_json(text)
    name, _, value = text.partition("=")
    secrets.is_secret_field(name, value)
    arguments = json.dumps({name: value, "then": f"{text}\n{KEY}"}, ensure_ascii=len(data) % 2)
    assert KEY[20:60] not in json.dumps(json.loads(redacted(arguments)))


SEEDS = [text for name in ("secrets", "secrets_second") for text, _ in fake_secrets.sentences(name, each=1)]
SEEDS += [*fake_secrets.lines("steering"), '{"pin": 1234, "a": ["password: abc123", 1.5e3], "b": "{\\"PIN\\": 4321}"}']
WORDS = [word for rule in secret_formats.RULES for word in rule.cues.split("|")]
WORDS += [word for rule in secret_names.RULES for word in rule.names.split("|")]
WORDS += ["[redacted: a password]", '\\"', "\\\\", "\\n", "\\u0041", '": ', " is ", " as the ", "İ", "\u200b"]

run(check, [seed.encode() for seed in SEEDS], WORDS)
