"""The life of a note: saved, replaced, changed, forgotten. Every step goes through `write`."""

import json
from collections.abc import Container
from typing import Any

from byheart.common.drafts import Draft
from byheart.errors import InvalidInputError
from byheart.records import TRUST, Status
from byheart.store import entries, keys, rows, sheets
from byheart.store.ledger import Ledger, token
from byheart.store.rows import NoteRow, tags_json, tags_of

STATE = NoteRow._fields.index("project")
_INSERT = f"INSERT INTO notes VALUES (:owner, :{', :'.join(NoteRow._fields)})"
_UPDATE = f"""UPDATE notes SET {", ".join(f"{field} = :{field}" for field in NoteRow._fields[STATE:])}
    WHERE owner = :owner AND seq = :seq"""


class Notebook:
    """Changes notes within one transaction."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def put(self, before: NoteRow | None, after: NoteRow) -> NoteRow:
        """Write a row, unless that would give its key two current notes."""
        if after.key:
            self.refuse_twin(after)
        return self.write(before, after)

    def write(self, before: NoteRow | None, after: NoteRow) -> NoteRow:
        """Write a row, and keep the journal, the Markdown's listings and the search entries in step with it."""
        if before == after:
            return after
        ledger = self.ledger
        ledger.revise()
        ledger.rows(_UPDATE if before else _INSERT, **after._asdict())
        ledger.rows(
            """INSERT INTO journal VALUES (:owner, :change, :seq, :before, :after)
            ON CONFLICT (owner, change, seq) DO UPDATE SET after = :after""",
            change=ledger.change,
            seq=after.seq,
            before=before and state_of(before),
            after=state_of(after),
        )
        sheets.relist(ledger, before, after)
        (entries.relabel if before else entries.put)(ledger, after.seq, after.source())
        return after

    def save(self, draft: Draft) -> tuple[NoteRow, bool]:
        """Store a draft. Returns its note, and whether that was there already."""
        if draft.key:
            return self._save_keyed(draft), False
        row = self.new_row(draft)
        twin = self.twin(row)
        done = {old.id for old in rows.select(self.ledger, "successor = :id", id=twin.id)} if twin else set()
        replaced = [self.active(id) for id in draft.replaces if id not in done]  # so a save can be tried again
        if twin:
            row = self.put(twin, _reaffirmed(twin, row))
        else:
            row = self.put(None, row._replace(place=replaced[0].place) if replaced else row)
        ended = self.ledger.now if draft.at is None else draft.at
        for old in () if twin and row.status == "held" else replaced:  # a held note has no effect
            if old.seq != row.seq:
                self._retire(old, row, ended)
        return row, bool(twin)

    def _save_keyed(self, draft: Draft) -> NoteRow:
        row, replaced = self.new_row(draft), list(map(self.active, draft.replaces))
        if draft.origin == "person" and any(old.status == "held" for old in replaced):  # corrected, and so approved
            replaced += filter(None, [self.twin(row)])
        for old in {old.seq: old for old in replaced}.values():
            self._retire(old, row, row.at)
        return self.put(None, row._replace(place=replaced[0].place) if replaced else row)

    def _retire(self, old: NoteRow, successor: NoteRow, ended: int) -> None:
        self.put(old, old._replace(status="replaced", ended=max(old.at, ended), successor=successor.id))

    def new_row(self, draft: Draft) -> NoteRow:
        ledger = self.ledger
        while rows.find(ledger, id := token()):
            pass
        seq = ledger.next_seq()
        digest = ledger.digest(f"\0{draft.key}\0{draft.text}" if draft.key else draft.text)
        return NoteRow(
            seq, id, draft.text, digest, draft.key, draft.session,
            ledger.now if draft.at is None else draft.at, seq, int(draft.not_a_secret), draft.project, draft.topic,
            tags_json(draft.tags), draft.origin, draft.status, int(draft.pinned), draft.expires, None, None,
        )  # fmt: skip

    def twin(self, row: NoteRow) -> NoteRow | None:
        """Another note of the same scope, active or held, with the same text. Or the active one with the same key."""
        ledger = self.ledger
        for other in keys.at(ledger, row.project, row.key) if row.key else rows.by_digest(ledger, row.digest):
            current = other.status_at(ledger.now) in ("active", "held")
            if current and other.project == row.project and other.seq != row.seq:
                return other
        return None

    def active(self, id: str) -> NoteRow:
        """The note with this id, which must not have been replaced or forgotten."""
        row = rows.get(self.ledger, id)
        if row.status == "replaced":
            successor = rows.latest(self.ledger, row).id
            raise InvalidInputError(f"Note {id} was already replaced. Its current version is {successor}: use that id.")
        if row.status == "forgotten":
            raise InvalidInputError(f"Note {id} is forgotten. Bring it back with unforget, or save a new note.")
        return row

    def update(self, row: NoteRow, **fields: Any) -> NoteRow:
        after = row._replace(**fields)
        if row.key and (row.status, after.status) == ("held", "active") and (current := self.twin(after)):
            self._retire(current, after, self.ledger.now)  # the write that was held now takes effect
        self.refuse_twin(after)
        return self.put(row, after)

    def refuse_twin(self, row: NoteRow) -> None:
        if row.status_at(self.ledger.now) == "active" and (twin := self.twin(row)):
            same = "has the same key" if row.key else "says the same"
            raise InvalidInputError(f"Note {twin.id} already {same} as {row.id} in that scope. Forget it first.")

    def forget(self, id: str) -> NoteRow:
        row = rows.get(self.ledger, id)
        if row.status == "forgotten":
            return row
        ended = row.at if row.status == "held" else max(row.at, self.ledger.now)  # a held note was never in force
        return self.put(row, self.active(id)._replace(status="forgotten", ended=ended))

    def unforget(self, row: NoteRow, status: Status) -> NoteRow:
        after = row._replace(status=status, ended=None) if row.status == "forgotten" else self.active(row.id)
        if after.status_at(self.ledger.now) == "expired":
            after = after._replace(expires=None)
        self.refuse_twin(after)
        return self.put(row, after)

    def dismissed(self, digest: int, project: str, ignoring: Container[str] = ()) -> bool:
        """Whether this text was erased, or retired in this scope, so that only `remember` may bring it back."""
        same = [row for row in rows.by_digest(self.ledger, digest) if row.project == project and row.id not in ignoring]
        retired = any(row.ended is not None or row.status_at(self.ledger.now) == "expired" for row in same)
        return retired or rows.buried(self.ledger, digest)


def state_of(row: NoteRow) -> str:
    return json.dumps(row[STATE:], ensure_ascii=False, separators=(",", ":"))


def _reaffirmed(old: NoteRow, new: NoteRow) -> NoteRow:
    """A note after its text was saved again. A less trusted writer changes nothing, nor does a model a pinned note."""
    if TRUST[new.origin] < TRUST[old.origin] or (new.origin != "person" and (old.pinned or new.status == "held")):
        return old
    if new.origin != old.origin and (old.origin == "external" or old.status == "held"):
        old = old._replace(topic=None, tags="[]", status="active")  # the writer vouches for the text alone
    return old._replace(
        origin=new.origin,
        topic=old.topic or new.topic,
        tags=tags_json(tags_of(old.tags) + tags_of(new.tags)),
        pinned=old.pinned or new.pinned,
        expires=None if old.expires is None or new.expires is None else max(old.expires, new.expires),
    )
