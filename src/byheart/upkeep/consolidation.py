"""The rules of consolidation: what a model is shown, which of its suggestions stand, and how they are applied."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from byheart.common import times
from byheart.common.drafts import Draft
from byheart.common.entries import Filter
from byheart.common.messages import Message
from byheart.core import Core, history
from byheart.errors import InvalidInputError, NotFoundError, SecretError
from byheart.guard import secrets
from byheart.records import Note, Turn
from byheart.store import consolidations, entries, rows, sessions
from byheart.store.ledger import Ledger
from byheart.store.notes import Notebook
from byheart.store.rows import NoteRow
from byheart.upkeep.echoes import ERASED, Echoes

# In characters
_ROOM = 10_000  # for the turns, or the groups of notes, of one request
_RELATED_ROOM = 3_000  # for the notes that are shown beside turns
_LONGEST_TURN = 8_000
_LONGEST_NOTE = 1_600
_LABEL = 40  # what a source takes beside its text

_GROUP = 6
_RELATED = 3  # for each turn


class Request(NamedTuple):
    """What a model sees in one call. Whatever it answers is as untrusted as the least trusted of this."""

    project: str
    turns: Sequence[Turn] = ()
    notes: Sequence[Note] = ()

    @property
    def outside(self) -> bool:
        return any(source.origin == "external" for source in self.sources().values())

    def sources(self) -> dict[str, Note | Turn]:
        """By the labels that a model cites."""
        notes: dict[str, Note | Turn] = {f"n{number}": note for number, note in enumerate(self.notes, 1)}
        return notes | {f"t{number}": turn for number, turn in enumerate(self.turns, 1)}

    def may_replace(self, source: Note | Turn) -> bool:
        if not isinstance(source, Note) or (source.project or "") != self.project:
            return False
        return not (source.pinned or source.expires or source.not_a_secret)  # a successor would lose each of these


class Suggestion(NamedTuple):
    """What a model said, of which nothing is checked yet."""

    text: str
    topic: str | None
    sources: list[str]
    replaces: list[str]


class Proposal(NamedTuple):
    draft: Draft
    sources: tuple[Note | Turn, ...]
    replaces: tuple[Note, ...]


@dataclass
class Batch:
    """Requests that together read some sessions, or a scope's notes, up to the `marks`."""

    requests: list[Request]
    marks: dict[str, int]
    proposals: list[Proposal] = field(default_factory=list)
    answered: bool = True


class Applied(NamedTuple):
    notes: list[Note]
    stale: int  # proposals left out, because the memory changed under them
    change: int | None  # for `undo`; None if no note changed


def shown(source: Note | Turn) -> str:
    """A source's text, fit to be sent."""
    text = secrets.redact(source.text)
    half = _LONGEST_TURN // 2
    return text if len(text) <= _LONGEST_TURN else f"{text[:half]}\n[…]\n{text[-half:]}"


class Consolidation:
    """One run over the user scope and the open project. Nothing is written before `apply`."""

    def __init__(self, core: Core, max_calls: int) -> None:
        self._core, self._calls_left = core, max_calls
        self._batches: list[Batch] = []
        self.refused: list[str] = []  # why, and never the text, which may be a secret or erased
        self.more = False  # the cap left something unread
        self._head = core.live.sync()
        with core.store.read() as ledger:
            self._read = consolidations.read(ledger)
            self._sessions = sessions.listed(ledger, core.project)[::-1]
            active = rows.listed(ledger, core.projects(), "active")
            self._forgotten = [row for row in rows.listed(ledger, core.projects(), "forgotten") if row.ended]
        # The notes that may be shown: those that no proposal has claimed, and no findings.
        self._notes = {row.seq: row for row in active if row.origin != "external" and len(row.text) <= _LONGEST_NOTE}

    @property
    def proposals(self) -> list[Proposal]:
        return [proposal for batch in self._batches for proposal in batch.proposals]

    # Reading

    def batches(self) -> Iterator[Batch]:
        """What is unread, as far as the cap allows. Pass a batch's answers to `propose` before taking the next."""
        for read in (self._of_sessions, self._of_notes):
            for project in self._core.projects():
                for batch in read(project):
                    if len(batch.requests) > self._calls_left:
                        self.more = True
                        return
                    self._calls_left -= len(batch.requests)
                    self._batches.append(batch)
                    yield batch

    def _of_sessions(self, project: str) -> Iterator[Batch]:
        taken: list[Turn] = []
        marks: dict[str, int] = {}
        size = 0
        for turn in self._unread(project):
            if _is_speech(turn):
                needs = min(len(turn.text), _LONGEST_TURN) + _LABEL
                calls = len({each.origin == "external" for each in (*taken, turn)})
                if taken and (size + needs > _ROOM or calls > self._calls_left):
                    yield self._batch_of(project, taken, marks)
                    taken, marks, size = [], {}, 0
                taken.append(turn)
                size += needs
            marks[turn.session] = turn.position + 1
        if marks:
            yield self._batch_of(project, taken, marks)

    def _unread(self, project: str) -> Iterator[Turn]:
        for session in self._sessions:
            if (session.project or "") == project and (start := self._read.get(session.id, 0)) < session.turns:
                with self._core.store.read() as ledger:
                    turns = sessions.turns(ledger, session.id, start)
                yield from turns

    def _batch_of(self, project: str, turns: list[Turn], marks: dict[str, int]) -> Batch:
        """What was said after reading outside content goes in a request of its own, which holds no note to change."""
        own = [turn for turn in turns if turn.origin != "external"]
        outside = [turn for turn in turns if turn.origin == "external"]
        requests = [Request(project, own, self._related(project, own)), Request(project, outside)]
        return Batch([request for request in requests if request.turns], marks)

    def _related(self, project: str, turns: list[Turn]) -> list[Note]:
        visible = Filter(times.now(), project, "note", loadable=True)
        found = [m for t in turns for m in self._core.finder.search(self._head, "search", shown(t), visible, _RELATED)]
        best = dict.fromkeys(match.seq for match in sorted(found, key=lambda match: -match.score))
        chosen, size = [], 0
        for row in (self._notes[seq] for seq in best if seq in self._notes):
            if (size := size + len(row.text) + _LABEL) <= _RELATED_ROOM:
                chosen.append(row)
        return _records(chosen)

    def _of_notes(self, project: str) -> Iterator[Batch]:
        """Each unread note with those that are close to it. A note that stands alone costs no call."""
        key = consolidations.notes_of(project)
        unread = sorted(s for s, row in self._notes.items() if row.project == project and s >= self._read.get(key, 0))
        taken: set[int] = set()
        sent: list[set[int]] = []
        self._core.finder.embed_late(len(unread))  # what was typed into the Markdown has no vector yet

        def batch(end: int) -> Batch:
            notes = _records([self._notes[seq] for seq in taken])
            return Batch([Request(project, notes=notes)] if notes else [], {key: end})

        for seq in unread:
            group = self._group(seq)
            if len(group) < 2 or any(group <= earlier for earlier in sent):
                continue
            if sum(len(self._notes[each].text) + _LABEL for each in taken | group) > _ROOM:
                yield batch(seq)
                sent.append(taken)
                taken = set()
            taken |= group & self._notes.keys()
        if unread:
            yield batch(unread[-1] + 1)

    def _group(self, seq: int) -> set[int]:
        with self._core.store.read() as ledger:
            encoded = entries.by_seq(ledger, [seq]).get(seq)
        if not encoded or seq not in self._notes:
            return set()
        project = self._notes[seq].project
        scope = Filter(times.now(), project, "note", "project" if project else "user", loadable=True)
        close = self._core.finder.similar(self._head, encoded, scope, _GROUP)
        return {seq, *[m.seq for m in close if m.seq != seq and m.seq in self._notes][: _GROUP - 1]}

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
            self._notes = {seq: row for seq, row in self._notes.items() if row.id not in proposal.draft.replaces}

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


def _is_speech(turn: Turn) -> bool:
    """Tools' output, system prompts, summaries and injected notes are not read."""
    spoken = turn.role in ("user", "assistant") and not turn.id.startswith(history.OWN)
    return spoken and bool(Message(dict(turn.message)).words.strip())


def _records(notes: list[NoteRow]) -> list[Note]:
    return [row.record(times.now()) for row in sorted(notes, key=lambda row: (row.at, row.seq))]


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
