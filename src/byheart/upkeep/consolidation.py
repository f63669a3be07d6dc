"""The rules of consolidation: which of a model's suggestions stand, and how they are applied."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from byheart.common.drafts import Draft
from byheart.core import Core
from byheart.errors import InvalidInputError, NotFoundError, SecretError
from byheart.records import Note, Turn
from byheart.store import consolidations, rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.notes import Notebook
from byheart.upkeep.echoes import ERASED, Echoes
from byheart.upkeep.requests import Batch, Proposal, Request, Suggestion
from byheart.upkeep.unread import Unread


class Applied(NamedTuple):
    notes: list[Note]
    stale: int  # proposals left out, because the memory changed under them
    change: int | None  # for `undo`; None if no note changed


class Consolidation:
    """One run over the user scope and the open project. Nothing is written before `apply`."""

    def __init__(self, core: Core, max_calls: int) -> None:
        self._core, self._unread = core, Unread(core, max_calls)
        self._batches: list[Batch] = []
        self.refused: list[str] = []  # why, and never the text, which may be a secret or erased
        with core.store.read() as ledger:
            self._forgotten = [row for row in rows.listed(ledger, core.projects(), "forgotten") if row.ended]

    @property
    def more(self) -> bool:
        """Whether the cap left something unread."""
        return self._unread.more

    @property
    def proposals(self) -> list[Proposal]:
        return [proposal for batch in self._batches for proposal in batch.proposals]

    def batches(self) -> Iterator[Batch]:
        """What is unread, as far as the cap allows. Pass a batch's answers to `propose` before taking the next."""
        for batch in self._unread.batches():
            self._batches.append(batch)
            yield batch

    # Judging

    def propose(self, batch: Batch, request: Request, suggestion: Suggestion) -> None:
        """Add the suggestion to the batch's proposals, or its fault to `refused`."""
        try:
            proposal = self._checked(request, suggestion)
        except SecretError:
            self.refused.append("It seems to hold a secret.")
        except (InvalidInputError, NotFoundError) as error:
            self.refused.append(str(error))
        else:
            batch.proposals.append(proposal)
            self._unread.claim(proposal.draft.replaces)

    def _checked(self, request: Request, suggestion: Suggestion) -> Proposal:
        known, labels = request.sources(), dict.fromkeys(suggestion.sources + suggestion.replaces)
        if not labels or labels.keys() - known.keys():
            raise InvalidInputError("It cites no source, or one that the model was not shown.")
        if not all(request.may_replace(known[label]) for label in suggestion.replaces):
            raise InvalidInputError("It would replace a pinned note, or something else that must stay.")
        if ERASED in suggestion.text or "[redacted: " in suggestion.text:
            raise InvalidInputError("It is about something that was erased or redacted.")
        sources = tuple(known[label] for label in labels)
        old = [note for label, note in known.items() if label in suggestion.replaces and isinstance(note, Note)]
        turns = [source for source in sources if isinstance(source, Turn)]
        draft = self._core.draft(
            suggestion.text, scope="project" if request.project else "user", topic=suggestion.topic or None,
            tags=[tag for note in old for tag in note.tags], replaces=[note.id for note in old],
            at=max(source.at for source in sources), origin="external" if request.outside else "agent",
            session=turns[-1].session if turns else None,
        )  # fmt: skip
        if draft.status == "held":  # it has no effect until it is approved, so it retires nothing
            draft, old = draft._replace(replaces=()), []
        if turns and Echoes(row.text for row in self._forgotten if (row.ended or 0) >= (draft.at or 0))(draft.text):
            raise InvalidInputError("It repeats a note that was forgotten.")
        with self._core.store.read() as ledger:
            if fault := self._clash(ledger, draft) or _fault(Notebook(ledger), draft):
                raise InvalidInputError(fault)
        return Proposal(draft, sources, tuple(old))

    def _clash(self, ledger: Ledger, draft: Draft) -> str | None:
        def touched(each: Draft) -> set[int]:
            return {ledger.digest(each.text), *(row.digest for id in each.replaces if (row := rows.find(ledger, id)))}

        mine = touched(draft)
        others = (proposal.draft for proposal in self.proposals if proposal.draft.project == draft.project)
        clash = any(mine & touched(other) for other in others)
        return "Another proposal has the same text, or changes the same note." if clash else None

    # Applying

    def apply(self, approved: Collection[Proposal]) -> Applied:
        """Save these, and mark what was read, as one change. Never let a model decide to call this.

        A batch that changed meanwhile stays unread with all its proposals, since any of them may repeat any of it.
        """
        with self._core.live.writing("consolidate") as book:
            ledger = book.ledger
            fresh = [_is_unchanged(ledger, batch) for batch in self._batches]
            standing = [p for batch, ok in zip(self._batches, fresh, strict=True) if ok for p in batch.proposals]
            saved = [book.save(p.draft)[0] for p in standing if p in approved and not _fault(book, p.draft)]
            marks: dict[str, int] = {}
            gaps: set[str] = set()
            for batch, ok in zip(self._batches, fresh, strict=True):
                gaps |= set() if ok and batch.answered else batch.marks.keys()
                marks |= {key: end for key, end in batch.marks.items() if key not in gaps}
            for key, end in marks.items():
                if key in map(consolidations.notes_of, self._core.projects()) or sessions.find(ledger, key):
                    consolidations.mark(ledger, key, end)
        self._core.finder.embed_late(len(saved))
        notes = [row.record(ledger.now) for row in saved]
        return Applied(notes, len(approved) - len(saved), ledger.change if saved else None)


def _fault(book: Notebook, draft: Draft) -> str | None:
    """Why a draft would add nothing, or bring something back."""
    ledger, scopes = book.ledger, {"", draft.project}
    bare = draft.text.rstrip(".")
    digests = {ledger.digest(text) for text in (draft.text, bare, f"{bare}.")}
    same = [row for digest in digests for row in rows.by_digest(ledger, digest) if row.project in scopes]
    if any(row.status == "held" for row in same):
        return "A note that waits for review already says that."
    if current := {row.id for row in same if row.status_at(ledger.now) == "active"}:
        return None if set(draft.replaces) - current else "A note already says that."
    if any(book.dismissed(digest, project) for digest in digests for project in scopes):
        return "It would bring back a note that was forgotten, replaced or erased."
    return None


def _is_unchanged(ledger: Ledger, batch: Batch) -> bool:
    notes = [note for request in batch.requests for note in request.notes]
    turns = [turn for request in batch.requests for turn in request.turns]
    starts = {turn.session: turn.position for turn in sorted(turns, key=lambda turn: -turn.position)}
    stored = {turn for session, start in starts.items() for turn in sessions.turns(ledger, session, start)}
    found = (rows.find(ledger, note.id) for note in notes)
    return stored.issuperset(turns) and [row and row.record(ledger.now) for row in found] == notes
