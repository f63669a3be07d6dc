"""The tables, as a list of migrations. A released migration is never edited: add another."""

import re

from byheart.errors import StorageError
from byheart.store.database import Connection

# {blob} is the engine's type for bytes; {narrow} marks tables that it should keep in key order; {bytewise}
# orders text by its bytes, whatever the locale.
MIGRATIONS = [
    """
    CREATE TABLE ledgers (
        owner TEXT PRIMARY KEY, epoch TEXT NOT NULL, secret {blob} NOT NULL, revision BIGINT NOT NULL,
        stamp TEXT NOT NULL, seq BIGINT NOT NULL, model TEXT
    ) {narrow};
    CREATE TABLE revisions (
        owner TEXT, rev BIGINT, stamp TEXT NOT NULL, kind TEXT NOT NULL, at BIGINT NOT NULL, undone_by BIGINT,
        PRIMARY KEY (owner, rev)
    ) {narrow};

    CREATE TABLE notes (
        owner TEXT, seq BIGINT, id TEXT NOT NULL, text TEXT NOT NULL, digest BIGINT NOT NULL, key TEXT {bytewise},
        session TEXT, at BIGINT NOT NULL, place BIGINT NOT NULL, not_a_secret INTEGER NOT NULL,
        project TEXT NOT NULL, topic TEXT, tags TEXT NOT NULL, origin TEXT NOT NULL, status TEXT NOT NULL,
        pinned INTEGER NOT NULL, expires BIGINT, ended BIGINT, successor TEXT, reviewed INTEGER NOT NULL,
        PRIMARY KEY (owner, seq)
    ) {narrow};
    CREATE UNIQUE INDEX notes_by_id ON notes (owner, id);
    CREATE INDEX notes_by_digest ON notes (owner, digest);
    CREATE INDEX notes_by_key ON notes (owner, key) WHERE key IS NOT NULL;
    CREATE INDEX notes_by_successor ON notes (owner, successor) WHERE successor IS NOT NULL;
    CREATE INDEX notes_in_order ON notes (owner, status, project, pinned, at, seq, origin, expires, key, topic);
    CREATE TABLE journal (
        owner TEXT, change BIGINT, seq BIGINT, before TEXT, after TEXT, PRIMARY KEY (owner, change, seq)
    ) {narrow};
    CREATE TABLE tombstones (owner TEXT, digest BIGINT, PRIMARY KEY (owner, digest)) {narrow};

    CREATE TABLE sessions (
        owner TEXT, id TEXT, project TEXT NOT NULL, title TEXT NOT NULL, started BIGINT NOT NULL,
        updated BIGINT NOT NULL, turns INTEGER NOT NULL, outside INTEGER NOT NULL, altered INTEGER NOT NULL,
        trusted TEXT NOT NULL, PRIMARY KEY (owner, id)
    ) {narrow};
    CREATE TABLE turns (
        owner TEXT, seq BIGINT, id TEXT NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL,
        role TEXT NOT NULL, name TEXT, origin TEXT NOT NULL, at BIGINT NOT NULL, text TEXT NOT NULL, message TEXT,
        PRIMARY KEY (owner, seq)
    );
    CREATE UNIQUE INDEX turns_by_id ON turns (owner, session, id);
    CREATE UNIQUE INDEX turns_in_order ON turns (owner, session, position);
    CREATE TABLE consolidations (
        owner TEXT, session TEXT, change BIGINT, turns INTEGER NOT NULL, PRIMARY KEY (owner, session, change)
    ) {narrow};

    CREATE TABLE projects (owner TEXT, name TEXT, PRIMARY KEY (owner, name)) {narrow};
    CREATE TABLE project_keys (owner TEXT, key TEXT, project TEXT, PRIMARY KEY (owner, key, project)) {narrow};

    CREATE TABLE entries (
        owner TEXT, seq BIGINT, rev BIGINT NOT NULL, terms {blob} NOT NULL, vectors {blob}, PRIMARY KEY (owner, seq)
    );
    CREATE INDEX entries_by_rev ON entries (owner, rev);
    CREATE INDEX entries_unembedded ON entries (owner, seq) WHERE vectors IS NULL;
    CREATE TABLE packs (
        owner TEXT, name TEXT, rev BIGINT NOT NULL, data {blob} NOT NULL, PRIMARY KEY (owner, name)
    );

    CREATE TABLE sheets (
        owner TEXT, sheet TEXT, state TEXT NOT NULL, checksum TEXT, problems TEXT, written BIGINT, seq BIGINT,
        ends TEXT, PRIMARY KEY (owner, sheet)
    ) {narrow};
    CREATE TABLE layouts (owner TEXT, sheet TEXT, digests {blob} NOT NULL, PRIMARY KEY (owner, sheet));
    CREATE TABLE listings (
        owner TEXT, sheet TEXT, seq BIGINT, since BIGINT, until BIGINT, digest BIGINT NOT NULL,
        heading BIGINT NOT NULL, expires BIGINT, PRIMARY KEY (owner, sheet, seq, since)
    ) {narrow};
    CREATE INDEX listings_ended ON listings (owner, sheet, until) WHERE until IS NOT NULL;
    CREATE INDEX listings_expiring ON listings (owner, expires) WHERE until IS NULL AND expires IS NOT NULL;
    CREATE TABLE drift (
        owner TEXT, sheet TEXT, base BIGINT, digest BIGINT, seq BIGINT, heading BIGINT,
        PRIMARY KEY (owner, sheet, base, digest)
    ) {narrow};

    CREATE TABLE tokens (
        owner TEXT, id TEXT, hash {blob} NOT NULL, role TEXT NOT NULL, name TEXT NOT NULL, at BIGINT NOT NULL,
        expires BIGINT, PRIMARY KEY (owner, id)
    ) {narrow}
    """,
]
FORMAT = len(MIGRATIONS)
TABLES = re.findall(r"CREATE TABLE (\w+)", "".join(MIGRATIONS))


def is_current(version: int, where: str) -> bool:
    if version > FORMAT:
        raise StorageError(
            f"{where} is in format {version}, and this byheart reads up to format {FORMAT}. Upgrade byheart."
        )
    return version == FORMAT


def migrate(run: Connection, version: int, **dialect: str) -> None:
    """Bring the tables from `version` up to date, inside the caller's transaction."""
    for migration in MIGRATIONS[version:]:
        for statement in migration.format(**dialect).split(";"):
            run(statement, {})
