"""The page's words for what the library names in code."""

from datetime import datetime

from byheart.common import times

ORIGINS = {"person": "", "agent": "by an agent", "external": "unverified, from outside"}
ROLES = {"user": "You", "assistant": "Assistant", "tool": "Tool", "system": "System", "developer": "Developer"}
PENDING = {"held": "Held note", "finding": "Finding", "duplicate": "Likely duplicate"}
STATUSES = {"active": "Current", "forgotten": "Forgotten", "replaced": "Replaced", "expired": "Expired"}

CHANGES = {
    "remember": "Saved",
    "update": "Updated",
    "forget": "Forgot",
    "unforget": "Brought back",
    "approve": "Approved",
    "edit": "Edited in Markdown",
    "import": "Imported",
    "consolidate": "Consolidated",
    "undo": "Undid a change",
}

NOTICES = {
    "add": "Saved.",
    "known": "That note was there already.",
    "edit": "Your changes are saved.",
    "pin": "Pinned. Sessions are told pinned notes first.",
    "unpin": "Unpinned.",
    "forget": "Forgotten. It is no longer loaded or recalled.",
    "unforget": "Brought back.",
    "approve": "Approved. The note is now yours.",
    "restore": "Restored as a new version.",
    "replace": "Replaced. The older note is kept as a version.",
    "undo": "Undone.",
    "same": "Nothing changed.",
}

# The ranker's features. docs/recall.md defines them.
REASONS = {
    "note": "it is a note",
    "note meaning": "close in meaning",
    "note words": "has your words",
    "identifier": "has the identifier",
    "note length": "it is long",
    "newer": "newer than a similar note",
    "variety": "adds a different fact",
    "meaning": "close to your key words",
    "cosine": "close in meaning",
    "answers a match": "answers a matching question",
    "precedes a match": "the next turn matches",
    "session": "its session matches",
    "like the best": "like the best matches",
    "words": "has your words",
    "words before": "your words lead up to it",
    "words nearby": "your words are nearby",
    "counted twice": "words and meaning overlap",
    "speaker": "by the speaker you named",
    "date": "from the time you named",
    "says when": "says when",
    "says how many": "gives a number",
    "assistant": "the assistant said it, not you",
    "first person": "in the first person",
    "new words": "brings new words",
    "opening": "early in its session",
    "ends asking": "ends with a question",
    "many parts": "it is long",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def date(when: datetime) -> str:
    local = times.local(when)
    return f"{local.day} {local:%b} {local.year}"


def clock(when: datetime) -> str:
    return f"{times.local(when):%H:%M}"
