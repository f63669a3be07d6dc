"""Secrets for tests, built at run time so that no scanner finds one in the repository."""

import base64
import json
import random
import re
import string
from pathlib import Path

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "u": string.ascii_letters + string.digits + "_-",
    "A": string.ascii_uppercase + "234567",
    "h": "0123456789abcdef",
    "d": string.digits,
}
# <a20> stands for 20 characters of alphabet "a".
VENDORS = [
    "sk-ant-api03-<u93>AA", "sk-ant-oat01-<u95>", "sk-proj-<u156>", "sk-<a48>", "sk-<h32>", "sk-or-v1-<h64>",
    "ghp_<a36>", "github_pat_<a22>_<a59>", "glpat-<u20>", "AKIA<A16>", "AIza<u35>", "GOCSPX-<u28>",
    "xoxb-<d12>-<d13>-<a24>", "sk_live_<a99>", "whsec_<a32>", "hf_<a34>", "gsk_<a52>", "xai-<a80>", "pplx-<a48>",
    "npm_<a36>", "pypi-AgEI<u150>", "SG.<u22>.<u43>", "shpat_<h32>", "dop_v1_<h64>", "cfut_<a40><h8>",
    "sb_secret_<u31>", "hvs.<u90>", "ntn_<d11><a35>", "lin_api_<a40>", "sntryu_<h64>", "dckr_pat_<u27>",
    "lsv2_pt_<h32>_<h10>", "tvly-dev-<a32>", "r8_<a37>",
]  # fmt: skip
TOKENS = ["<h32>", "<h40>", "<h64>", "<a24>", "<a32>", "<u43>", "<b40>", "<b43>=", "<h8>-<h4>-<h4>-<h4>-<h12>"]
NOUNS = [
    "otter", "maple", "falcon", "pickle", "harbor", "tulip", "walrus", "copper", "meadow", "banjo", "lantern", "cactus",
    "pepper", "glacier",
]  # fmt: skip
CASES = Path(__file__).parent / "guard" / "cases"


def key(seed=0):
    """One API key in Anthropic's form. The same seed gives the same key."""
    return filled("sk-ant-api03-<a93>AA", random.Random(seed))


def filled(form, rng):
    return re.sub(r"<(\w)(\d+)>", lambda part: "".join(rng.choices(ALPHABETS[part[1]], k=int(part[2]))), form)


def password(rng):
    one, two = rng.sample(NOUNS, 2)
    number, sign = rng.randrange(10, 9999), rng.choice("!#$%&*@")
    forms = [
        f"{one}{number}",
        f"{one.title()}{number}{sign}",
        f"{one.title()}{sign}{two}{number}",
        f"{one}-{two}-{number}",
    ]
    return filled(rng.choice([*forms, "<a14><d1>", f"<a6>{sign}<d1><a8>"]), rng)


def card(rng):
    digits = filled(rng.choice(["4<d14>", "53<d13>", "6011<d11>"]), rng)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    return rng.choice(["", " ", "-"]).join(re.findall("....", digits + str(-total % 10)))


def jwt(rng):
    parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": filled("<d9>", rng)}]
    encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
    return ".".join([*encoded, filled("<u43>", rng)])


def private_key(rng):
    label = rng.choice(["RSA ", "OPENSSH ", "EC ", ""]) + "PRIVATE KEY-----"
    return filled(f"-----BEGIN {label}\n" + "<b64>\n" * 5 + f"<b10>==\n-----END {label}", rng)


MAKERS = {
    "vendor": lambda rng: filled(rng.choice(VENDORS), rng),
    "token": lambda rng: filled(rng.choice(TOKENS), rng),
    "pin": lambda rng: filled(rng.choice(["<d4>", "<d6>"]), rng),
    "word": lambda rng: "".join(rng.sample(NOUNS, 2)),
    "phrase": lambda rng: " ".join(rng.sample(NOUNS, 4)),
    "seed": lambda rng: " ".join(rng.sample(NOUNS, 12)),
    "basic": lambda rng: base64.b64encode(f"ana:{password(rng)}".encode()).decode(),
    "password": password,
    "card": card,
    "jwt": jwt,
    "pem": private_key,
}


def lines(name):
    """The model-written cases of one file. In them, ⏎ is a line break."""
    return [line.replace("⏎", "\n") for line in (CASES / f"{name}.txt").read_text(encoding="utf-8").splitlines()]


def sentences(name, each=3, seed=0):
    """(text, secret) pairs: each sentence of a file, with new secrets in the place of its «maker»."""
    rng = random.Random(seed)
    for line in lines(name):
        before, maker, after = re.split("«(\\w+)»", line)
        for _ in range(each):
            secret = MAKERS[maker](rng)
            yield before + secret + after, secret


def ordinary(name, each=3, seed=0):
    """The lines of a file that hold no secret. Those with a hash or an id come several times."""
    rng = random.Random(seed)
    return list(dict.fromkeys(filled(line, rng) for line in lines(name) for _ in range(each)))
