"""What the search index is built from: each text's terms and vectors, and a packed copy of the whole."""

from collections.abc import Iterator
from typing import NamedTuple

from byheart.common.entries import Entry, Source
from byheart.common.terms import encode_terms
from byheart.store.database import Row
from byheart.store.ledger import Ledger, token
from byheart.store.rows import tags_of

_PAGE = 2000
_ENTRIES = """SELECT e.seq, terms, vectors, n.at, n.project, n.origin, status, expires, ended, topic, tags, key,
        t.at, s.project, t.origin, t.session, position, role, name
    FROM entries e
    LEFT JOIN notes n ON n.owner = :owner AND n.seq = e.seq
    LEFT JOIN turns t ON t.owner = :owner AND t.seq = e.seq
    LEFT JOIN sessions s ON s.owner = :owner AND s.id = t.session
    WHERE e.owner = :owner AND e.seq IN (:numbers) ORDER BY e.seq"""


class Encoded(NamedTuple):
    terms: bytes
    vectors: bytes | None = None
    model: str | None = None


def put(ledger: Ledger, seq: int, source: Source) -> None:
    """Make a text findable by its words. Its vectors follow, so that no write holds the lock while the model runs."""
    sql = """INSERT INTO entries VALUES (:owner, :seq, :rev, :terms, NULL)
        ON CONFLICT (owner, seq) DO UPDATE SET rev = :rev, terms = :terms, vectors = NULL"""
    ledger.rows(sql, seq=seq, rev=ledger.revise(), terms=encode_terms(source))


def relabel(ledger: Ledger, seq: int, source: Source) -> None:
    """For any change but to the text, on which alone the vectors depend."""
    sql = "UPDATE entries SET rev = :rev, terms = :terms WHERE owner = :owner AND seq = :seq"
    ledger.rows(sql, seq=seq, rev=ledger.revise(), terms=encode_terms(source))


def _admitted(ledger: Ledger, vectors: bytes | None, model: str | None) -> bytes | None:
    """A store takes the model of its first vector, and no vector from another."""
    if vectors is not None and ledger.head.model is None:
        ledger.head = ledger.head._replace(model=model)
    return vectors if model == ledger.head.model else None


def by_seq(ledger: Ledger, seqs: list[int]) -> dict[int, Encoded]:
    found = ledger.among("SELECT seq, terms, vectors FROM entries WHERE owner = :owner AND seq IN (:numbers)", seqs)
    return {seq: Encoded(terms, vectors, ledger.head.model) for seq, terms, vectors in found}


def since(ledger: Ledger, revision: int) -> Iterator[list[Entry]]:
    """The entries that changed after a revision, in order, a page at a time."""
    sql = "SELECT seq FROM entries WHERE owner = :owner AND rev > :rev"
    seqs = sorted(seq for (seq,) in ledger.rows(sql, rev=revision))
    for start in range(0, len(seqs), _PAGE):
        yield list(map(_entry, ledger.among(_ENTRIES, seqs[start : start + _PAGE])))


def _entry(row: Row) -> Entry:
    seq, terms, vectors, at, project, origin, status, expires, ended, topic, tags, key = row[:12]
    if status is None:
        at, project, origin, session, position, role, name = row[12:]
        return Entry(seq, "turn", terms, vectors, at, project, origin, True, None, "", (), False, session, position,
                     role, name or "")  # fmt: skip
    until = expires
    if status != "active":
        until = at if ended is None else ended if expires is None else min(ended, expires)
    return Entry(seq, "note", terms, vectors, at, project, origin, status == "active", until, topic or "",
                 tags_of(tags), key is not None)  # fmt: skip


def unembedded(ledger: Ledger, limit: int, before: int) -> dict[int, int]:
    """The revisions of the newest entries that still lack vectors, by seq."""
    sql = """SELECT seq, rev FROM entries WHERE owner = :owner AND vectors IS NULL AND seq < :before
        ORDER BY seq DESC LIMIT :limit"""
    return dict(ledger.rows(sql, limit=limit, before=before))


def count_unembedded(ledger: Ledger) -> int:
    return int(ledger.value("SELECT count(*) FROM entries WHERE owner = :owner AND vectors IS NULL"))


def fill(ledger: Ledger, seq: int, rev: int, vectors: bytes, model: str | None) -> None:
    """Store late vectors, unless the entry has changed or gone since revision `rev`."""
    sql = "UPDATE entries SET vectors = :vectors, rev = :new WHERE owner = :owner AND seq = :seq AND rev = :rev"
    ledger.rows(sql, vectors=_admitted(ledger, vectors, model), new=ledger.revise(), seq=seq, rev=rev)


def change_model(ledger: Ledger, model: str) -> None:
    ledger.rows("UPDATE entries SET vectors = NULL, rev = :rev WHERE owner = :owner", rev=ledger.revise())
    ledger.head = ledger.head._replace(model=model)
    new_epoch(ledger)


def remove(ledger: Ledger, seqs: list[int]) -> None:
    ledger.among("DELETE FROM entries WHERE owner = :owner AND seq IN (:numbers)", seqs)
    new_epoch(ledger)


def new_epoch(ledger: Ledger) -> None:
    ledger.revise()
    ledger.head = ledger.head._replace(epoch=token())
    ledger.rows("DELETE FROM packs WHERE owner = :owner")


def load_pack(ledger: Ledger) -> tuple[int, dict[str, bytes | memoryview]]:
    parts = ledger.rows("SELECT rev, name, data FROM packs WHERE owner = :owner")
    return parts[0][0] if parts else 0, {name: data for _, name, data in parts}


def save_pack(ledger: Ledger, revision: int, parts: dict[str, bytes | memoryview]) -> None:
    ledger.rows("DELETE FROM packs WHERE owner = :owner")
    for name, data in parts.items():
        ledger.rows("INSERT INTO packs VALUES (:owner, :name, :rev, :data)", name=name, rev=revision, data=data)
