"""A home of each released format opens whole. These homes are never changed."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import texts

from byheart import Memory, formats, tokens
from byheart.common.items import Fact
from byheart.store import schema

HOMES = Path(__file__).with_name("homes")


@pytest.fixture(params=range(1, schema.FORMAT + 1))
def frozen(request):
    return HOMES / f"format-{request.param}"


@pytest.fixture
def memory(frozen, home):
    shutil.copytree(frozen / "home", home)
    with Memory(home, project="shop") as opened:
        yield opened


def test_the_newest_home_has_rows_in_every_table(home):
    shutil.copytree(HOMES / f"format-{schema.FORMAT}" / "home", home)
    with Memory(home) as memory, memory.core.store.read() as ledger:
        assert [table for table in schema.TABLES if not ledger.row(f"SELECT 1 FROM {table}")] == []


def test_every_record_is_there(frozen, memory):
    _, *then = map(json.loads, (frozen / "export.jsonl").read_text("utf-8").splitlines())
    _, *now = map(json.loads, formats.export_jsonl(memory))
    assert [{field: new[field] for field in old} for old, new in zip(then, now, strict=True)] == then
    assert [token.name for token in tokens.listed(memory)] == ["laptop"]
    assert (memory.check().problems, memory.check().unembedded) == ((), 0)


def test_its_export_still_imports(frozen, memory, tmp_path):
    with Memory(tmp_path / "new", project="shop") as new:
        assert new.adopt(formats.read(frozen / "export.jsonl").items).skipped == []
        assert new.notes(status=None) == memory.notes(status=None)
        assert new.messages("monday") == memory.messages("monday")


@pytest.mark.parametrize("packed", [True, False])
def test_its_terms_and_vectors_still_match(memory, packed):
    if not packed:
        with memory.core.store.write() as ledger:
            ledger.rows("DELETE FROM packs")
    assert memory.recall("which foods should I avoid?")[0].text == "Is allergic to peanuts."
    assert "note words" in memory.recall("北京")[0].reasons
    assert memory.recall("which city?", kind="note", as_of="2025-06-01")[0].text == "Lives in Berlin."
    assert memory.recall("slow checkout", kind="turn")[0].session == "monday"


def test_its_history_still_holds(memory):
    assert memory.remember("Moved to Lisbon.").duplicate
    assert memory.adopt([Fact("Once kept a tarantula.", "a file", scope="user")]).notes == []
    assert memory.undo().summary == "Plays the cello."
    assert "title: Mine" in memory.path().read_text("utf-8")


def test_an_editor_that_stayed_open_still_merges(frozen, memory):
    before = set(texts(memory.notes()))
    memory.path().write_text((frozen / "stale.md").read_text("utf-8").replace("* Typed by hand.\n", ""), "utf-8")
    assert set(texts(memory.notes())) == before - {"Typed by hand."}
