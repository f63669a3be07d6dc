"""What the tools say to a model: bounded, with ids and dates, and with outside content fenced off."""

import re
from collections.abc import Iterable, Sequence

from byheart import context
from byheart.common import fences
from byheart.records import Hit, Note, Saved

_ROOM = 6000  # characters in one result, unless its only note is longer
_TOPICS = 40
_BRIEF = 300
_FINDING = (
    "Saved {id} in {scope} as an unverified finding, because this conversation has read outside content. recall_notes "
    "finds it, but no session loads it until the user approves it with `byheart review`. If the user said this, save "
    "their whole sentence, word for word."
)


def saved(saved: Saved, replaced: Sequence[str]) -> str:
    note = saved.note
    scope = fences.inert(f"the project scope ({note.project})" if note.project else "the user scope")
    if note.status == "held":
        return (
            f"Note {note.id} in {scope} is held, because it reads like an attempt to steer an agent. It has no effect, "
            "and replaces nothing, until the user approves it with `byheart review`."
        )
    if note.origin == "external":
        text = _FINDING.format(id=note.id, scope=scope)
    else:
        text = f"{'Already saved as' if saved.duplicate else 'Saved'} {note.id} in {scope}."
    if others := [id for id in replaced if id != note.id]:
        text += f" It replaces {', '.join(others)}."
    if not saved.similar:
        return text
    lines = [context.line(close, _brief(close.text)) for close in saved.similar]
    return f"{text}\nSimilar notes. If yours corrects one, save it again with `replaces`:\n{_fenced('notes', lines)}"


def ids_in(answer: str) -> set[str]:
    """The notes that a model knows from one of these answers: those that it lists, and the one just saved."""
    return context.ids_in(answer) | set(re.findall(r"\A(?:Saved|Already saved as) (\S+) in ", answer))


def notes_listed(notes: Sequence[Note], offset: int, total: int, findings: int) -> str:
    text, shown = _listing(notes, len(notes))
    left = total - offset - shown
    remarks = [f"{left} more. Call again with offset={offset + shown}."] * (left > 0)
    remarks += [f"There are only {total}. Use a smaller offset."] * (not shown and total > 0)
    remarks += [f"Not shown: {findings} unverified findings, which a query in recall_notes can reach."] * (findings > 0)
    return "\n".join(filter(None, [text, *remarks]))


def notes_found(hits: Sequence[Hit], offset: int, limit: int) -> str:
    text, shown = _listing(hits, limit)
    if not shown:
        return "There are no more matches. Use a smaller offset."
    return f"{text}\nThere are more. Call again with offset={offset + shown}." if shown < len(hits) else text


def turns_found(hits: Sequence[Hit], limit: int) -> str:
    text, shown = _listing(hits, limit)
    if not shown:
        return "Nothing that was said matches. Try other words, or recall_notes."
    return f"{text}\nThere are more. Narrow the query or the dates." if shown < len(hits) else text


def miss(topics: Iterable[str]) -> str:
    names = list(topics)
    if not names:
        return "No notes found."
    more = f", and {len(names) - _TOPICS} more" if len(names) > _TOPICS else ""
    return "No notes found.\n" + _fenced("notes", [f"{fences.TOPICS}{fences.inert('; '.join(names[:_TOPICS]))}{more}"])


def close_topics(wanted: str, topics: Iterable[str]) -> frozenset[str]:
    """Of casefolded topics, those that hold all the wanted words or whose words are all wanted, give or take a typo."""
    from difflib import get_close_matches

    names, words = list(topics), _words(wanted)
    nested = [name for name in names if words and _words(name) and (words <= _words(name) or _words(name) <= words)]
    return frozenset(nested or get_close_matches(wanted.casefold(), names, cutoff=0.8))


def _words(topic: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+[+#]*", topic.casefold())}


def _listing(items: Sequence[Note | Hit], limit: int) -> tuple[str, int]:
    """As many items as fit, and how many that is."""
    trusted: list[str] = []
    outside: list[str] = []
    room = _ROOM
    for item in items[:limit]:
        line = context.line(item, item.text if isinstance(item, Note) or len(item.text) <= 1500 else item.excerpt)
        if len(line) > room and room < _ROOM:
            break
        (outside if item.origin == "external" else trusted).append(line)
        room -= len(line) + 1
    blocks = [_fenced("notes", trusted), _fenced("unverified", [fences.WARNING, *outside] if outside else [])]
    return "\n".join(filter(None, blocks)), len(trusted) + len(outside)


def _fenced(name: str, lines: Sequence[str]) -> str:
    return fences.block(name, "\n".join(lines)) if lines else ""


def _brief(text: str) -> str:
    return text if len(text) <= _BRIEF else text[:_BRIEF] + "…"
