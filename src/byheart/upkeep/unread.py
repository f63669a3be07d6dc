"""What consolidation has not read yet, cut into requests that a model may be shown."""

from collections.abc import Collection, Iterator

from byheart.common import times
from byheart.common.entries import Filter
from byheart.common.messages import Message
from byheart.core import Core, history
from byheart.records import Note, Turn
from byheart.store import consolidations, entries, rows, sessions
from byheart.store.rows import NoteRow
from byheart.upkeep.requests import LONGEST_TURN, Batch, Request, shown

# In characters
_ROOM = 10_000  # for the turns, or the groups of notes, of one request
_RELATED_ROOM = 3_000  # for the notes that are shown beside turns
_LONGEST_NOTE = 1_600
_LABEL = 40  # what a source takes beside its text

_GROUP = 6
_RELATED = 3  # for each turn


class Unread:
    """The turns and notes of the user scope and the open project, for up to `max_calls` requests."""

    def __init__(self, core: Core, max_calls: int) -> None:
        self._core, self._calls_left = core, max_calls
        self.more = False  # the cap left something unread
        self._head = core.live.sync()
        with core.store.read() as ledger:
            self._read = consolidations.read(ledger)
            self._sessions = sessions.listed(ledger, core.project)[::-1]
            active = list(rows.listed(ledger, core.projects(), "active"))
        # The notes that may be shown: those that no proposal has claimed, and no findings.
        self._notes = {row.seq: row for row in active if row.origin != "external" and len(row.text) <= _LONGEST_NOTE}

    def claim(self, ids: Collection[str]) -> None:
        """Leave out of later requests the notes that a proposal would replace."""
        self._notes = {seq: row for seq, row in self._notes.items() if row.id not in ids}

    def batches(self) -> Iterator[Batch]:
        """What is unread, as far as the cap allows. Notes may be claimed between one batch and the next."""
        for read in (self._of_sessions, self._of_notes):
            for project in self._core.projects():
                for batch in read(project):
                    if len(batch.requests) > self._calls_left:
                        self.more = True
                        return
                    self._calls_left -= len(batch.requests)
                    yield batch

    def _of_sessions(self, project: str) -> Iterator[Batch]:
        taken: list[Turn] = []
        marks: dict[str, int] = {}
        size = 0
        for turn in self._unread(project):
            if _is_speech(turn):
                needs = min(len(turn.text), LONGEST_TURN) + _LABEL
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


def _is_speech(turn: Turn) -> bool:
    """Tools' output, system prompts, summaries and injected notes are not read."""
    spoken = turn.role in ("user", "assistant") and not turn.id.startswith(history.OWN)
    return spoken and bool(Message(dict(turn.message)).words.strip())


def _records(notes: list[NoteRow]) -> list[Note]:
    return [row.record(times.now()) for row in sorted(notes, key=lambda row: (row.at, row.seq))]
