"""Counts and pages of notes and sessions, which read no more rows than they show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from byheart.records import Status
from byheart.store import rows
from byheart.store.ledger import Ledger
from byheart.store.rows import NoteRow

_SESSIONS = "FROM sessions WHERE owner = :owner AND project IN ('', :project) AND turns > 0"


class Selection(NamedTuple):
    """The notes of one or two scopes that have a status and, if any are given, one of these topics ("" for none)."""

    projects: Sequence[str]
    status: Status
    topics: Sequence[str] = ()

    def sql(self) -> tuple[str, dict[str, Any]]:
        in_scope, scopes = rows.in_scopes(self.projects)
        topics = {f"topic{number}": topic for number, topic in enumerate(self.topics)}
        sql = f"FROM notes WHERE owner = :owner AND {rows.has_status(self.status)} AND {in_scope}"
        if topics:
            sql += f" AND coalesce(topic, '') IN (:{', :'.join(topics)})"
        return sql, scopes | topics | {"status": self.status}


def count_notes(ledger: Ledger, selection: Selection) -> int:
    source, parameters = selection.sql()
    return int(ledger.value(f"SELECT count(*) {source}", **parameters))


def count_by_topic(ledger: Ledger, selection: Selection) -> dict[str, int]:
    source, parameters = selection.sql()
    counts = ledger.rows(f"SELECT topic, count(*) {source} GROUP BY topic", **parameters)
    return {topic or "": count for topic, count in counts}


def count_by_project(ledger: Ledger) -> tuple[dict[str, int], dict[str, int]]:
    """How many notes are active, and how many wait for a person."""
    sql = "SELECT project, count(*) FROM notes WHERE owner = :owner AND {} GROUP BY project"
    return dict(ledger.rows(sql.format(f"{rows.ACTIVE} AND key IS NULL"))), dict(ledger.rows(sql.format(rows.AWAITING)))


def notes(ledger: Ledger, selection: Selection, start: int, size: int) -> list[NoteRow]:
    """Pinned notes, then the newest."""
    source, parameters = selection.sql()
    sql = f"SELECT seq {source} ORDER BY pinned DESC, at DESC, seq DESC LIMIT :size OFFSET :start"
    return rows.in_order(ledger, [seq for (seq,) in ledger.rows(sql, size=size, start=start, **parameters)])


def count_sessions(ledger: Ledger, project: str) -> int:
    return int(ledger.value(f"SELECT count(*) {_SESSIONS}", project=project))


def session_ids(ledger: Ledger, project: str, start: int, size: int) -> list[str]:
    """Of a project and of none, the latest first."""
    sql = f"SELECT id {_SESSIONS} ORDER BY updated DESC, id LIMIT :size OFFSET :start"
    return [id for (id,) in ledger.rows(sql, project=project, size=size, start=start)]
