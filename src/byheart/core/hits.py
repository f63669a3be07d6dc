"""Read the index's matches back from the store, which alone holds their text."""

from collections.abc import Sequence

from byheart.common.entries import Match
from byheart.common.times import moment
from byheart.records import Hit, Note
from byheart.search.excerpt import excerpt
from byheart.store import rows, sessions
from byheart.store.ledger import Ledger

EXCERPT = 600


def notes(ledger: Ledger, matches: Sequence[Match]) -> list[Note]:
    return [row.record(ledger.now) for row in rows.in_order(ledger, [match.seq for match in matches])]


def hits(ledger: Ledger, query: str, matches: Sequence[Match]) -> list[Hit]:
    notes = rows.by_seq(ledger, (match.seq for match in matches))
    others = [match.seq for match in matches if match.seq not in notes]
    turns, projects = sessions.by_seq(ledger, others), sessions.projects_of(ledger, others)
    found = []
    for match in matches:
        if note := notes.get(match.seq):
            hit = Hit(
                note.id, note.text, "note", match.score, moment(note.at), note.origin,
                "project" if note.project else "user", topic=note.topic, session=note.session,
                excerpt=excerpt(note.text, query, match.part, EXCERPT), reasons=match.reasons,
            )  # fmt: skip
        elif turn := turns.get(match.seq):
            hit = Hit(
                turn.id, turn.text, "turn", match.score, turn.at, turn.origin,
                "project" if projects.get(match.seq) else "user", role=turn.role, name=turn.name, session=turn.session,
                position=turn.position, excerpt=excerpt(turn.text, query, match.part, EXCERPT), reasons=match.reasons,
            )  # fmt: skip
        else:  # erased a moment ago
            continue
        found.append(hit)
    return found
