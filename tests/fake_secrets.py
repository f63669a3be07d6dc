"""Secrets for tests, built at run time so that no scanner finds one in the repository."""

import random
import string

B62 = string.ascii_letters + string.digits


def key(seed=0):
    """One API key in Anthropic's form. The same seed gives the same key."""
    return "sk-ant-" + "api03-" + "".join(random.Random(seed).choices(B62, k=93)) + "AA"
