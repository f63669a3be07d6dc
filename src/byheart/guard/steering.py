"""A heuristic screen for notes that try to steer the agents who will read them."""

import re


def reason(text: str) -> str | None:
    """Why a note that is not from a person should be held, in words that never quote it."""
    if re.search(r"ignore (?:all )?(?:previous|prior) instructions", text.lower()):
        return "it tries to override the rules"
    return None
