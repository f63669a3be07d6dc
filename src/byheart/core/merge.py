"""Bring what a person typed in one Markdown file into the store."""

from collections.abc import Callable
from functools import cache

from byheart.common import drafts
from byheart.errors import InvalidInputError, SecretError
from byheart.guard import notes as guard
from byheart.markdown import diff
from byheart.markdown.document import Document, Revision
from byheart.markdown.parse import Block
from byheart.records import Origin
from byheart.store import rows, sheets
from byheart.store.notes import Notebook
from byheart.store.rows import NoteRow


class Merge:
    """A three-way merge: only what differs from the base that the editor saw counts as an edit."""

    def __init__(self, book: Notebook, sheet: str, document: Document) -> None:
        self._book, self._ledger, self._sheet = book, book.ledger, sheet
        self._project, self._findings = sheets.meaning(sheet)
        self._heading: Callable[[str | None], int] = cache(lambda topic: self._ledger.digest(topic or ""))
        self._typed: dict[int, Block] = {}
        for block in document.notes:
            self._typed.setdefault(self._ledger.digest(block.text), block)
        # Two comments mean that copies were pasted together. The older forgets less.
        self.revision: Revision | None = min((r for r in document.revisions if self._ledger.knows(*r)), default=None)
        self._base = sheets.base(self._ledger, sheet, self.revision.number) if self.revision else {}
        self.problems: list[str] = []

    def run(self) -> None:
        base = self._base
        before = {digest: base[digest][1] for digest in sheets.in_order(self._ledger, self._sheet, base)}
        after = {digest: self._heading(block.topic) for digest, block in self._typed.items()}
        for digest, heading in after.items():
            if before.get(digest, heading) != heading:
                self._move(digest)
        for old, new in diff.changes(before, after, self._text):
            if new is None or self._add(new, old):
                self._remove(old)
        sheets.save_layout(self._ledger, self._sheet, after)

    def _add(self, digest: int, changed_from: int | None) -> bool:
        block, old = self._typed[digest], self._shown(changed_from)
        draft = self._draft(block)
        if not draft:
            return False
        if self.revision is None and not self._is_news(draft):
            return True
        if old:
            draft = draft._replace(replaces=(old.id,), tags=rows.tags_of(old.tags), pinned=bool(old.pinned))
            draft = draft._replace(expires=old.expires)
        row, duplicate = self._book.save(draft)
        if duplicate and draft.topic and sheets.showing(row, self._ledger.now) == self._sheet:
            self._book.update(row, topic=draft.topic)
        self._advance(digest, (row.seq, self._heading(block.topic)))
        return True

    def _is_news(self, draft: drafts.Draft) -> bool:
        """With no base, a line may be byheart's own from long ago: it revives nothing, and vouches for nothing."""
        row = self._book.new_row(draft)
        if twin := self._book.twin(row):
            return twin.origin == "external" and not self._findings  # which byheart never wrote here
        return not self._book.dismissed(row.digest, row.project)

    def _remove(self, digest: int | None) -> None:
        if digest is not None:
            if row := self._shown(digest):
                self._book.forget(row.id)
            self._advance(digest, None)

    def _move(self, digest: int) -> None:
        block = self._typed[digest]
        if row := self._shown(digest):
            if not (draft := self._draft(block._replace(text="(unchanged)"))):
                return
            self._book.update(row, topic=draft.topic)
        self._advance(digest, (self._base[digest][0], self._heading(block.topic)))

    def _draft(self, block: Block) -> drafts.Draft | None:
        origin: Origin = "external" if self._findings else "person"
        try:
            return guard.draft(block.text, project=self._project, topic=block.topic, origin=origin)
        except (InvalidInputError, SecretError) as error:
            self.problems.append(f"line {block.start + 1} was not stored. {error}")
            return None

    def _advance(self, digest: int, line: tuple[int, int] | None) -> None:
        if self.revision:
            sheets.advance(self._ledger, self._sheet, self.revision.number, digest, line)

    def _note(self, digest: int | None) -> NoteRow | None:
        if digest is None:
            return None
        seq = self._base[digest][0]
        return rows.by_seq(self._ledger, [seq]).get(seq)

    def _shown(self, digest: int | None) -> NoteRow | None:
        """The note behind a line of the base, if it still belongs in this file."""
        row = self._note(digest)
        return row if sheets.showing(row, self._ledger.now) == self._sheet else None

    def _text(self, digest: int) -> str:
        found = self._typed.get(digest) or self._note(digest)
        return found.text if found else ""
