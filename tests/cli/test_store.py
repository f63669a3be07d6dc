import json
from pathlib import Path

import pytest

from byheart import Memory, StorageError, formats
from byheart.search import model_files
from byheart.search.embedders import DEFAULT_MODEL


def test_import_reports_what_it_took_had_and_skipped(cli):
    Path("old.json").write_text(json.dumps({"build": ["Use pnpm.", "x" * 9000]}))
    assert "Would import 1 note into project shop." in cli("import", "old.json", "--project", "shop", "--dry-run")
    assert cli.json("list", "--project", "shop") == []
    out = cli("import", "old.json", "--project", "shop")
    assert "Imported 1 note into project shop." in out
    assert "Skipped" in out
    assert "8,000" in out
    report = cli.json("import", "old.json", "--project", "shop")
    assert (report["notes"], report["known"], list(report["skipped"][0])) == ([], 1, ["where", "reason"])
    cli("undo", out.split()[-1])
    assert cli.json("list", "--project", "shop") == []


def test_an_import_that_takes_nothing_fails(cli):
    assert "missing.md" in cli.fails("import", "missing.md")
    Path("old.json").write_text(json.dumps({"build": ["x" * 9000]}))
    assert cli.run("import", "old.json").code == 1


def test_an_export_is_private_and_imports_elsewhere(cli):
    cli.save("Đà Nẵng ★ \x1b[2J")
    cli("export", "-o", "all.jsonl")
    assert Path("all.jsonl").stat().st_mode & 0o777 == 0o600
    assert cli("export").splitlines()[1:] == Path("all.jsonl").read_text("utf-8").splitlines()[1:]
    cli("import", "all.jsonl", "--user", "ann")
    assert cli.json("list", "--user", "ann") == cli.json("list")


def test_the_files_name_chooses_markdown(cli):
    cli.save("Likes tea.")
    cli("export", "-o", "all.md")
    assert "- Likes tea." in Path("all.md").read_text()
    cli.fails("export", "--format", "markdown", "--json", code=2)


@pytest.mark.parametrize("command", [["export", "-o"], ["backup"]])
def test_no_file_is_overwritten(cli, command):
    cli.save("Likes tea.")
    assert cli.json(*command, "copy")["bytes"] == Path("copy").stat().st_size
    Path("mine").write_text("precious")
    assert "already exists" in cli.fails(*command, "mine")
    assert Path("mine").read_text() == "precious"
    assert "missing/copy" in cli.fails(*command, "missing/copy")


@pytest.mark.parametrize("command", [["export", "-o"], ["backup"]])
def test_a_tilde_that_no_shell_expanded_is_the_home_folder(cli, command, tmp_path, monkeypatch):
    cli.save("Likes tea.")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert cli.json(*command, "~/copy")["bytes"] == (tmp_path / "copy").stat().st_size


def test_a_mistyped_user_is_not_backed_up_exported_or_erased_in_silence(cli):
    id = cli.save("Likes tea.", "--user", "ana")
    assert "nothing to back up for user anna" in cli.fails("backup", "copy", "--user", "anna")
    assert not Path("copy").exists()
    assert "no notes or sessions of user anna" in cli.run("export", "--user", "anna").err
    erased = cli.run("erase", "--all", "--yes", "--user", "anna")
    assert (erased.out, "no notes or sessions of user anna" in erased.err) == ("", True)
    cli("forget", id, "--user", "ana")
    cli("backup", "copy", "--user", "ana")  # history alone is worth keeping
    assert "everything of user ana" in cli("erase", "--all", "--yes", "--user", "ana")


def test_importing_a_backup_says_how_to_restore_it(cli):
    cli.save("Likes tea.")
    cli("backup", "copy")
    assert "To restore a backup" in cli.fails("import", "copy")


def test_import_counts_history_apart_and_not_as_waiting(cli):
    with Memory() as memory:
        memory.remember("Likes tea.")
        memory.forget(memory.remember("The vendor is cheap.", origin="external").note.id)
    cli("export", "-o", "copy")
    out = cli("import", "copy", "--user", "ana")
    assert "2 notes into the user scope, 1 of them replaced, forgotten or expired." in out
    assert "to review" not in out


@pytest.mark.parametrize(("failure", "code"), [(StorageError("The disk failed."), 1), (KeyboardInterrupt(), 130)])
def test_an_export_that_is_cut_short_leaves_nothing(cli, tmp_path, monkeypatch, failure, code):
    def half(memory):
        yield "half"
        raise failure

    monkeypatch.setattr(formats, "export_jsonl", half)
    (tmp_path / "out").mkdir()
    assert cli.run("export", "-o", "out/all.jsonl").code == code
    assert list((tmp_path / "out").iterdir()) == []


def test_doctor_passes_a_sound_store_and_fails_a_file_that_is_not_utf8(cli):
    cli.save("Likes tea.")
    assert "No problems found." in cli("doctor")
    Path(cli.json("doctor")["paths"]["user"]).write_bytes(b"- caf\xe9\n")
    result = cli.run("doctor", "--json")
    assert result.code == 1
    assert "not UTF-8" in json.loads(result.out)["problems"][0]


def test_doctor_names_a_damaged_database(cli, home):
    (home / "default").mkdir(parents=True)
    (home / "default" / "memory.db").write_bytes(b"not a database" * 1000)
    assert "memory.db" in cli.fails("doctor")


def test_doctor_switches_the_model_only_to_one_that_works(cli, tmp_path):
    cli.save("The user is allergic to peanuts.")
    cli.fails("doctor", "--model", tmp_path / "missing")
    assert cli.json("doctor")["model"] == DEFAULT_MODEL
    folder = tmp_path / "model"
    folder.mkdir()
    for file in model_files.from_hub(DEFAULT_MODEL):
        if isinstance(file, Path):
            (folder / file.name).symlink_to(file)
    health = cli.json("doctor", "--model", folder)
    assert (health["model"], health["unembedded"]) == (str(folder), 0)
    assert len(cli.json("recall", "which foods should I avoid?")) == 1
