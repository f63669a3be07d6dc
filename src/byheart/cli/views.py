"""How notes and hits look to a person."""

from collections.abc import Sequence

from byheart.cli import output
from byheart.cli.output import Styled
from byheart.common.times import day
from byheart.records import Hit, Note, Origin, Saved

_ORIGINS = {"person": "", "agent": "by agent", "external": "unverified, from outside"}
_BRIEF = 200


def scope_name(project: str | None) -> str:
    return f"project {project}" if project else "the user scope"


def details(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def origin_mark(origin: Origin) -> str:
    return _ORIGINS[origin]


def brief(text: str, width: int = _BRIEF) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def note(note: Note, *, placed: bool = True) -> None:
    """`placed` adds the scope and topic, for where no heading gives them."""
    place = (f"project {note.project}" if note.project else "user", note.topic) if placed else ()
    about = details(
        *place,
        day(note.at),
        " ".join(f"#{tag}" for tag in note.tags),
        "pinned" * note.pinned,
        origin_mark(note.origin),
        f"until {day(note.expires)}" if note.expires else None,
        _status(note),
    )
    output.entry(note.id, note.text, about)


def _status(note: Note) -> str:
    if note.status == "active":
        return ""
    successor = f" by {note.replaced_by}" if note.replaced_by else ""
    return note.status + successor + (f" on {day(note.ended)}" if note.ended else "")


def saved(saved: Saved, replaced: Sequence[str] = ()) -> None:
    verb = Styled("Already in", "warn") if saved.duplicate else Styled("Saved to", "good")
    others = ", ".join(id for id in replaced if id != saved.note.id)
    output.say(
        verb,
        f" {scope_name(saved.note.project)}",
        f", replacing {others}." if others and saved.note.status != "held" else ".",
    )
    note(saved.note)
    if saved.note.status == "held":
        output.hint("It is held, and has no effect until a person approves it with: byheart review")
    if saved.similar:
        output.say()
        output.say(Styled("Similar notes", "bold"))
        for similar in saved.similar:
            output.entry(similar.id, brief(similar.text))
        output.hint(f"To replace one: byheart remember SAME_TEXT --scope {saved.note.scope} --replaces ID")


def waiting(count: int) -> None:
    if count:
        output.say(Styled(f"{output.count(count, 'note')} to review: run byheart review", "warn"))


def hits(hits: Sequence[Hit], project: str | None, *, explain: bool = False) -> None:
    if not hits:
        output.say("Nothing found.")
    width = max((len(hit.id) for hit in hits if hit.kind == "note"), default=0)
    for number, hit in enumerate(hits):
        if number:
            output.say()
        if hit.kind == "note":
            label, place = hit.id, details(f"project {project}" if hit.scope == "project" else "user", hit.topic)
        else:
            label, place = "turn", details(hit.name or hit.role, f"session {hit.session} #{hit.position}")
        about = details(place, day(hit.at), origin_mark(hit.origin))
        output.entry(label.ljust(width), hit.excerpt, about, _reasons(hit) if explain else "")


def _reasons(hit: Hit) -> str:
    shares = sorted(hit.reasons.items(), key=lambda share: -abs(share[1]))
    return f"score {hit.score:.2f}: " + ", ".join(f"{name} {share:+.2f}" for name, share in shares if round(share, 2))
