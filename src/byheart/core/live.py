"""Keep the Markdown files and the store in step. docs/architecture.md explains the protocol."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from byheart.common.home import file_name
from byheart.core import render
from byheart.core.merge import Merge
from byheart.errors import StorageError
from byheart.markdown import files
from byheart.markdown.document import Document, Revision
from byheart.store import sheets
from byheart.store.ledger import Head, Ledger, Store
from byheart.store.notes import Notebook
from byheart.store.sheets import Sheet

_NOT_UTF8 = "is not UTF-8 text, so it is neither read nor updated. Save it as UTF-8."
_ATTEMPTS = 10


class Live:
    """The files of the user scope and of the open project. A database on a server has none."""

    def __init__(self, store: Store, warn: Callable[[str], object]) -> None:
        self._store, self._folder, self._warn = store, store.database.folder, warn
        self._paths: dict[str, Path] = {}
        self.watch("")

    def watch(self, project: str) -> None:
        for findings in (False, True) if self._folder else ():
            name = sheets.name_of(project, findings=findings)
            self._paths = self._paths | {name: self.path(name)}

    def path(self, name: str) -> Path:
        if self._folder is None:
            raise StorageError("This store has no Markdown files. Use `byheart export --format markdown`.")
        project, findings = sheets.meaning(name)
        stem = f"projects/{file_name(project)}" if project else "user"
        return self._folder / f"{stem}{'.findings' * findings}.md"

    def sync(self) -> Head:
        """Take in hand edits, and finish any write that was cut short. Every call begins with this."""
        with self._store.read() as ledger:
            known = self._sheets(ledger)
        if any(map(self._was_edited, known)):
            with self._store.write() as ledger:
                self._merge_edited(ledger)
                known = self._sheets(ledger)
        self._finish(known)
        return ledger.head

    @contextmanager
    def writing(self, kind: str, change: int | None = None) -> Iterator[Notebook]:
        """A transaction that changes notes: merge, commit with the files marked as due, then write them."""
        with self._store.write() as ledger:
            self._merge_edited(ledger)
            ledger.begin(kind, change)
            sheets.catch_up(ledger)
            yield Notebook(ledger)
            known = self._sheets(ledger)
        self._finish(known)

    def create(self, name: str) -> Path:
        """The path of a sheet, whose file then exists."""
        path = self.path(name)
        if not path.exists():
            with self.writing("write") as book:
                sheets.mark_due(book.ledger, name)
        return path

    def unwritten(self) -> list[Path]:
        """The files that could not be brought up to date, or not even be read."""
        with self._store.read() as ledger:
            return [self.path(sheet.name) for sheet in self._sheets(ledger) if sheet.state == "due"]

    def _sheets(self, ledger: Ledger) -> list[Sheet]:
        return sheets.load(ledger, self._paths) if self._folder else []

    def _was_edited(self, sheet: Sheet) -> bool:
        path = self._paths.get(sheet.name) or self.path(sheet.name)
        try:
            return files.current_checksum(path) != sheet.checksum
        except OSError as error:
            self._warn(f"{path} cannot be read ({error.strerror}), so edits to it are not seen. Fix its permissions.")
            return False

    def _merge_edited(self, ledger: Ledger) -> None:
        for name in [sheet.name for sheet in self._sheets(ledger) if self._was_edited(sheet)]:
            self._merge(ledger, name)

    def _merge(self, ledger: Ledger, name: str) -> None:
        sheet = sheets.load(ledger, [name])[0]
        seen = files.read(self.path(name))
        if sheet.checksum and seen.checksum and b"byheart revision" not in seen.data:
            time.sleep(files.TICK)  # an editor may be halfway through saving it
            seen = files.read(self.path(name))
        try:
            document = Document(seen.data)
        except ValueError:
            sheets.save(ledger, Sheet(name, "due", seen.checksum, _NOT_UTF8))
            return
        ledger.begin("edit")
        merge = Merge(Notebook(ledger), name, document)
        merge.run()
        due = sheet.state == "due" or merge.revision is None
        sheets.save(ledger, Sheet(name, "due" if due else "edited", seen.checksum, "\n".join(merge.problems) or None))

    def _finish(self, known: Iterable[Sheet]) -> None:
        for sheet in known:
            if sheet.state == "due" and sheet.problems != _NOT_UTF8:
                try:
                    self._bring_up_to_date(sheet.name)
                except StorageError as error:  # the notes are safe in the database, and the file stays due
                    self._warn(f"{self.path(sheet.name)} could not be updated, and will be by a later call. {error}")
            for problem in (sheet.problems or "").splitlines():
                self._warn(f"{self.path(sheet.name)} {problem}")

    def _bring_up_to_date(self, name: str) -> None:
        for _ in range(_ATTEMPTS):
            if self._write(name):
                return
            with self._store.write() as ledger:  # on its own, since a file may only name a committed revision
                self._merge(ledger, name)

    def _write(self, name: str) -> bool:
        """One attempt to write a due file. It fails if someone has just saved that file."""
        path = self.path(name)
        with self._store.write(durable=False) as ledger:  # if this is lost, the file is merged, and equals its base
            sheet = sheets.load(ledger, [name])[0]
            if sheet.state != "due" or sheet.problems == _NOT_UTF8:
                return True
            seen = files.read(path)
            if seen.checksum != sheet.checksum:
                return False
            revision = Revision(ledger.head.revision, ledger.head.stamp)
            pieces, ends = render.updated(ledger, sheet, seen.data, revision)
            if not files.replace(path, pieces, seen):
                return False
            checksum = "" if sheet.problems else files.checksum(pieces)  # "": read it again, as their lines have moved
            where = json.dumps(ends) if ends else None
            sheets.save(ledger, Sheet(name, "written", checksum, None, revision.number, ledger.head.seq, where))
            return True
