"""Work out a Markdown file's new content, keeping what a person wrote as they wrote it."""

import json

from byheart.markdown.document import Document, Ends, Item, Revision, extended, swapped
from byheart.markdown.files import Pieces
from byheart.store import rows, sheets
from byheart.store.ledger import Ledger
from byheart.store.sheets import Sheet


def updated(ledger: Ledger, sheet: Sheet, data: bytes, revision: Revision) -> tuple[Pieces, Ends | None]:
    return _spliced(ledger, sheet, data, revision) or _rewritten(ledger, sheet.name, data, revision)


def _spliced(ledger: Ledger, sheet: Sheet, data: bytes, revision: Revision) -> tuple[Pieces, Ends] | None:
    """The common writes, without parsing the file: notes are added, and at most one is replaced or dropped."""
    if not sheet.ends:
        return None
    lost, gained = sheets.since_written(ledger, sheet)
    if len(lost) > 1 or set(lost) & set(gained):
        return None
    added = rows.in_order(ledger, gained)
    topics = {_key(ledger, row.topic or ""): row.topic or "" for row in added}
    ends = {topics.get(key, key): end for key, end in json.loads(sheet.ends).items()}
    if lost:
        if not (old := rows.by_seq(ledger, lost).get(lost[0])):  # it was erased
            return None
        new = next((row for row in added if (row.place, row.topic) == (old.place, old.topic)), None)
        if not (changed := swapped(data, ends, old.text, new.text if new else None)):
            return None
        (data, ends), added = changed, [row for row in added if row is not new]
        order = sheets.in_order(ledger, sheet.name, sheets.base(ledger, sheet.name, sheet.written))
        at = order.index(old.digest)
        order[at : at + 1] = [new.digest] if new else []
        sheets.save_layout(ledger, sheet.name, order)
    if result := extended(data, ends, [Item(row.text, row.topic) for row in added], revision):
        keys = {topic: key for key, topic in topics.items()}
        return result[0], {keys.get(topic, topic): end for topic, end in result[1].items()}
    return None


def _key(ledger: Ledger, topic: str) -> str:
    """Stands in for a heading in the database, since a person may have typed a secret there."""
    return f"\t{ledger.digest(topic)}"


def _rewritten(ledger: Ledger, name: str, data: bytes, revision: Revision) -> tuple[Pieces, Ends | None]:
    """The file with its notes brought up to date. Lines that could not be stored stay where they are."""
    document, listed = Document(data), sheets.base(ledger, name, revision.number)
    digests = {block.text: ledger.digest(block.text) for block in document.notes}
    headings = {topic: ledger.digest(topic or "") for topic in {block.topic for block in document.notes}}
    missing = dict(listed)
    edits: dict[int, str | None] = {}
    places: dict[tuple[int, str | None], int] = {}  # the lines that are freed, for the notes that succeed them
    for block in document.notes:
        digest = digests[block.text]
        if digest in missing and missing[digest][1] == headings[block.topic]:
            del missing[digest]
        elif (same := rows.by_digest(ledger, digest)) or rows.buried(ledger, digest):
            edits[block.start] = None
            places |= {(row.place, block.topic): block.start for row in same}
    additions = []
    for row in sorted(rows.by_seq(ledger, (seq for seq, _ in missing.values())).values(), key=lambda row: row.place):
        digests[row.text] = row.digest
        if (row.place, row.topic) in places:
            edits[places.pop((row.place, row.topic))] = row.text
        else:
            additions.append(Item(row.text, row.topic))
    for plain in (False, True):  # a layout that would change how a note reads gives way to plain bullets
        result = document.rewritten(edits, additions, plain=plain)
        order = [digests.get(block.text) or ledger.digest(block.text) for block in result.notes]
        if listed.keys() <= set(order):
            break
    sheets.save_layout(ledger, name, order)
    data, ends = result.encoded(revision)
    return [data], ends and {_key(ledger, topic): end for topic, end in ends.items()}
