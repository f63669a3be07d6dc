"""Tests marked `stores` run on SQLite and, given $BYHEART_TEST_POSTGRES (a server's URL), on PostgreSQL too."""

import os
import uuid

import pytest

from byheart import Memory, core
from byheart.search import model_files
from byheart.search.embedders import DEFAULT_MODEL
from byheart.store import schema


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("stores") and not marked("local"):
        metafunc.parametrize("home", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="session", autouse=True)
def _model():
    """Download it now, or the notice would land in the output of whichever test came first."""
    if not os.environ.get("BYHEART_MODEL_DIR"):
        model_files.from_hub(DEFAULT_MODEL)


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch):
    """A throwaway home, which is also the default one."""
    home = tmp_path / "home"
    if getattr(request, "param", None) == "postgres":
        home = request.getfixturevalue("postgres")
        monkeypatch.setattr(core, "DEFAULT_USER", None)  # so that the same test can leave the user out
    monkeypatch.setenv("BYHEART_HOME", str(home))
    return home


@pytest.fixture
def memory(home):
    with Memory(home, project="shop") as opened:
        yield opened


@pytest.fixture(scope="session")
def new_database():
    """Makes an empty PostgreSQL database, and gives its URL."""
    server = os.environ.get("BYHEART_TEST_POSTGRES")
    if not server:
        (pytest.fail if os.environ.get("BYHEART_TEST_EVERYTHING") else pytest.skip)("$BYHEART_TEST_POSTGRES is not set")
    import psycopg

    names = []

    def create():
        names.append(f"byheart_test_{uuid.uuid4().hex}")
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {names[-1]}")
        return f"{server.rpartition('/')[0]}/{names[-1]}"

    yield create
    with psycopg.connect(server, autocommit=True) as admin:
        for name in names:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _migrated(new_database):
    Memory(url := new_database(), user="anyone").close()
    return url


@pytest.fixture
def postgres(_migrated):
    """The URL of a store with nothing in it."""
    import psycopg

    with psycopg.connect(_migrated) as connection:
        connection.execute("; ".join(f"DELETE FROM byheart.{table}" for table in schema.TABLES))
    return _migrated
