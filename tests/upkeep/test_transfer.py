from dataclasses import replace

import pytest
from helpers import markdown

from byheart import InvalidInputError, Memory, formats
from byheart.upkeep import transfer
from byheart.upkeep.transfer import Fact, Project, Skipped, Transcript

pytestmark = pytest.mark.stores

FACTS = [Fact(text, f"line {n}") for n, text in enumerate(["Use uv.", "Port 80.", "Use  uv.", "No npm."], 1)]
CHAT = Transcript("chat", [{"id": "1", "role": "user", "content": "Hello"}], "chat 1", "2023-06-01")


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(transfer, "_BATCH", 2)


def texts(notes):
    return [note.text for note in notes]


def test_notes_go_to_the_open_project_as_the_agents(memory):
    report = memory.adopt(FACTS)
    assert texts(report.notes) == ["Use uv.", "Port 80.", "No npm."] and report.known == 1
    assert {(note.scope, note.origin) for note in memory.notes()} == {("project", "agent")}
    assert "No npm." in markdown(memory, "project")


def test_with_no_project_notes_go_to_the_user_scope():
    with Memory() as memory:
        assert {note.scope for note in memory.adopt(FACTS).notes} == {"user"}
        with pytest.raises(InvalidInputError, match="No project is open"):
            memory.adopt(FACTS, scope="project")


def test_importing_twice_adds_nothing(memory):
    memory.adopt([*FACTS, CHAT])
    report = memory.adopt([*FACTS, CHAT])
    assert (report.notes, report.turns, report.known, report.change) == ([], {}, 5, None)


def test_a_dry_run_reports_the_same_and_stores_nothing(memory):
    items = [*FACTS, CHAT, Fact(" ", "line 9")]
    before = list(memory.dump())
    dry = memory.adopt([Project("blog", ()), *items], dry_run=True)
    assert list(memory.dump()) == before and memory.changes() == [] and dry.change is None
    real = memory.adopt(items)
    assert (texts(dry.notes), dry.turns, dry.known) == (texts(real.notes), real.turns, real.known)
    assert dry.skipped == real.skipped != []


def test_one_undo_reverses_every_batch(memory):
    memory.remember("Port 80.", scope="project")
    memory.adopt([*FACTS, CHAT])
    memory.undo()
    assert texts(memory.notes()) == ["Port 80."] and memory.sessions() == []
    assert "uv" not in markdown(memory, "project")
    assert texts(memory.adopt(FACTS).notes) == ["Use uv.", "No npm."]


@pytest.mark.local
def test_a_second_import_revives_nothing(memory):
    uv, port, _ = memory.adopt(FACTS).notes
    memory.forget(uv.id)
    memory.remember("Port 443.", replaces=port.id)
    path = memory.path("project")
    path.write_text(path.read_text().replace("- No npm.\n", ""))
    assert len(memory.adopt(FACTS).skipped) == 4
    assert texts(memory.notes()) == ["Port 443."]


def test_what_cannot_be_a_note_is_reported(memory):
    report = memory.adopt([Fact("x" * 8001, "a"), Skipped("b", "Why."), Fact("\ud800", "c"), Fact("Fine.", "d")])
    assert [item.where for item in report.skipped] == ["a", "b", "c"] and texts(memory.notes()) == ["Fine."]


def test_an_interrupted_import_carries_on(memory):
    def interrupted():
        yield from FACTS[:2]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.adopt(interrupted())
    assert texts(memory.adopt(FACTS).notes) == ["No npm."]


def test_turns_keep_their_date(memory):
    memory.adopt([CHAT])
    assert memory.turns("chat")[0].at.year == 2023


def test_another_repository_of_the_same_name_stays_apart(memory):
    memory.adopt([Project("api", ["remote:example.com/a/api"])])
    memory.adopt([Project("api", ["remote:example.com/b/api"]), Project("clone", ["remote:example.com/a/api"])])
    assert memory.projects() == ["api", "api-2", "shop"]


@pytest.mark.parametrize("dry_run", [True, False])
def test_progress_counts_every_note_and_turn_once(memory, dry_run):
    steps = []
    memory.adopt([*FACTS, CHAT], dry_run=dry_run, progress=steps.append)
    assert sum(steps) == 5 and len(steps) > 1


def test_a_key_never_gets_a_second_current_note(memory):
    keyed = replace(memory.remember("A model.").note, id="first", text="One.", key="/memories/a.md")
    memory.adopt([keyed])
    report = memory.adopt([keyed, replace(keyed, id="second", text="Two.")])
    assert (report.notes, report.known) == ([], 1) and "key already has" in report.skipped[0].reason


def test_what_an_import_leaves_as_it_is_here_is_reported(memory):
    note = memory.remember("Tea.").note
    memory.adopt([CHAT])
    memory.erase_session("chat")
    report = memory.adopt([replace(note, pinned=True), CHAT])
    assert report.known == 0 and memory.notes() == [note]
    assert "differs in pinned" in report.skipped[0].reason and "erased" in report.skipped[1].reason


def test_a_session_keeps_its_trusted_tools(memory, tmp_path):
    memory.tools(session="s", trusted=["calc"])
    memory.record("s", [{"role": "user", "content": "Hi"}])
    (path := tmp_path / "export.jsonl").write_text("".join(formats.export_jsonl(memory)))
    with Memory(tmp_path / "new", project="shop") as new:
        new.adopt(formats.read(path).items)
        assert new.sessions()[0].trusted == ("calc",)
