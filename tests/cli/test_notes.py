import re
import subprocess
from pathlib import Path

import pytest

from byheart import Memory

PEANUTS = "The user is allergic to peanuts."


def test_a_save_names_its_scope_and_a_duplicate(cli):
    assert cli("remember", PEANUTS).startswith("Saved to the user scope.")
    assert cli("remember", PEANUTS).startswith("Already in the user scope.")
    assert cli("remember", PEANUTS, "--project", "shop", "--scope", "project").startswith("Saved to project shop.")


def test_a_save_shows_similar_notes_and_the_way_it_gives_to_replace_them_works(cli):
    old = cli.save("Staging uses port 5432.")
    out = cli("remember", "Staging uses port 5433.")
    assert f"{old}  Staging uses port 5432." in out
    assert "byheart remember SAME_TEXT --scope user --replaces ID" in out
    assert f"replacing {old}." in cli("remember", "Staging uses port 5433.", "--scope", "user", "--replaces", old)
    assert cli.texts("list") == ["Staging uses port 5433."]
    assert cli.texts("versions", old) == ["Staging uses port 5432.", "Staging uses port 5433."]
    assert "replaced by" in cli("versions", old)


def test_the_origin_depends_on_a_terminal(cli):
    assert cli.json("remember", "One.")["note"]["origin"] == "agent"
    assert cli.json("remember", "Two.", terminal=True)["note"]["origin"] == "person"
    assert "terminal" in cli.fails("remember", "Three.", "--not-a-secret")
    cli("remember", "Three.", "--not-a-secret", terminal=True)


def test_remember_reads_stdin(cli):
    assert (
        cli.json("remember", "-", stdin="\ufeffĐà Nẵng ★\r\nagain\r\n".encode())["note"]["text"] == "Đà Nẵng ★\nagain"
    )
    assert "UTF-8" in cli.fails("remember", "-", stdin=b"caf\xe9")
    assert "empty" in cli.fails("remember", "-")
    assert "8,000" in cli.fails("remember", "-", stdin=b"x" * 2_000_000)


def test_common_options_work_on_either_side_of_the_name(cli, tmp_path):
    options = ["--home", tmp_path / "other", "--user", "ann", "--project", "shop"]
    cli(*options, "remember", PEANUTS, "--scope", "project")
    assert PEANUTS in cli("list", *options)
    assert cli("list", *options, "--json") == cli("--json", *options, "list")
    assert cli.json(*options, "list", "--user", "bob") == cli.json("list") == []


def test_the_project_is_the_repository_of_the_working_folder(cli, tmp_path, monkeypatch):
    assert "No project is open" in cli.fails("remember", PEANUTS, "--scope", "project")
    subprocess.run(["git", "init", "-q", "shop"], check=True)
    monkeypatch.chdir(tmp_path / "shop")
    assert "project shop" in cli("remember", PEANUTS, "--scope", "project")


@pytest.mark.parametrize("query", ["--force", "-rf the force", "--force=yes please", '"force" AND (x* OR', "- force"])
def test_any_text_is_a_query(cli, query):
    cli.save("Never push with --force.")
    assert cli.texts("recall", query, "--limit", "1") == ["Never push with --force."]


def test_a_note_may_start_with_a_dash_but_a_mistyped_option_is_not_saved(cli):
    cli.save("-Werror is on in the build", "--topic", "build")
    assert "--topic" in cli.fails("remember", "A note.", "--topc", "x", code=2)
    cli.fails("remember", "--pinn", code=2)
    cli.fails("recall", "build", "--limt", "3", code=2)
    assert cli.texts("list") == ["-Werror is on in the build"]


def test_finding_nothing_is_a_success(cli):
    assert cli("recall", "anything") == "Nothing found.\n"
    assert cli.json("recall", "anything") == []
    assert cli("context") == ""


def test_recall_filters_and_explains(cli):
    cli.save(PEANUTS, "--topic", "health", "--tag", "food", "--at", "2020-01-01")
    cli.save("The user grows peanuts.")
    for filter in (["--topic", "health"], ["--tag", "food"], ["--until", "2021-01-01"], ["--as-of", "2021-01-01"]):
        assert cli.texts("recall", "peanuts", *filter) == [PEANUTS]
    reasons = cli.json("recall", "peanuts")[0]["reasons"]
    strongest = max(reasons, key=reasons.get)
    assert f"{strongest} {reasons[strongest]:+.2f}" in cli("recall", "peanuts", "--explain")
    assert "score" not in cli("recall", "peanuts")


def test_recall_shows_the_excerpt_of_a_long_text(cli):
    cli.save("The weather was mild that week. " * 200 + "The spare key is under the flowerpot.")
    out = cli("recall", "where is the spare key?")
    assert cli.json("recall", "where is the spare key?")[0]["excerpt"] in out
    assert len(out) < 1000


def test_context_is_the_librarys_block(cli):
    cli.save(PEANUTS)
    with Memory() as memory:
        assert cli("context") == memory.context() + "\n"
    assert PEANUTS in cli.json("context", "am I allergic to peanuts?")["context"]
    assert PEANUTS not in cli("context", "--max-chars", "60")


def test_update_changes_only_what_is_given(cli):
    id = cli.save(PEANUTS, "--topic", "health", "--tag", "food", "--pin", "--expires", "2999-01-01")
    note = cli.json("update", id, "--topic", "diet")
    assert (note["topic"], note["tags"], note["pinned"], bool(note["expires"])) == ("diet", ["food"], True, True)
    note = cli.json("update", id, "--topic", "", "--tag", "", "--unpin", "--expires", "")
    assert (note["topic"], note["tags"], note["pinned"], note["expires"]) == (None, [], False, None)
    cli.fails("update", id, code=2)


def test_forget_unforget_and_undo(cli):
    id = cli.save(PEANUTS)
    cli("forget", id)
    assert cli("list") == "No notes.\n"
    assert cli.texts("list", "--status", "forgotten") == cli.texts("list", "--status", "any") == [PEANUTS]
    cli("unforget", id)
    assert [change["kind"] for change in cli.json("undo", "--list")] == ["unforget", "forget", "remember"]
    assert f"unforget: {PEANUTS}" in cli("undo")
    assert cli.texts("list") == []
    assert "undone" in cli("undo", "--list")
    cli("undo", cli.json("undo", "--list")[0]["id"])
    assert cli.texts("list") == [PEANUTS]


def test_edit_reports_what_changed_in_the_file(cli, editor):
    for text in ("Likes tea.", "Has a cat.", "Lives in Berlin."):
        cli.save(text)
    editor(r"text.replace('- Likes tea.\n', '').replace('Berlin', 'Lisbon') + '\n## Work\n\n- Writes Go.\n'")
    changes = cli.json("edit")
    assert [[note["text"] for note in changes[kind]] for kind in ("added", "changed", "forgotten")] == [
        ["Writes Go."],
        ["Lives in Lisbon."],
        ["Likes tea."],
    ]
    editor("text.replace('cat', 'dog')")
    assert cli("edit").startswith("Changed 1 note in the user scope.")
    assert cli("edit") == "No note changed.\n"


def test_edit_tells_its_own_changes_from_an_agents(cli, monkeypatch):
    cli.save("Lives in Berlin.")

    def save_twice_beside_an_agent(filename):
        with Memory() as agent:
            for old, new, other in (("Berlin", "Lisbon", "Has a cat."), ("Lisbon", "Porto", "Plays the cello.")):
                Path(filename).write_text(Path(filename).read_text().replace(old, new))
                agent.remember(other, origin="agent")

    monkeypatch.setattr("click.edit", save_twice_beside_an_agent)
    out = cli("edit", terminal=True)
    assert out.startswith("Changed 1 note")
    assert "was  Lives in Berlin." in out
    assert "Has a cat." not in out
    for change in re.findall(r"byheart undo (\d+)", out):
        cli("undo", change)
    assert sorted(cli.texts("list")) == ["Has a cat.", "Lives in Berlin.", "Plays the cello."]


def test_edit_replaces_one_note_and_keeps_the_rest_of_it(cli, editor):
    id = cli.save("Lives in Berlin.", "--topic", "home", "--expires", "2999-01-01")
    note = cli.json("edit", id, "Lives in Lisbon.")["note"]
    assert (note["topic"], bool(note["expires"])) == ("home", True)
    editor("text.replace('Lisbon', 'Porto')")
    cli("edit", note["id"])
    assert cli.texts("versions", id) == ["Lives in Berlin.", "Lives in Lisbon.", "Lives in Porto."]


def test_edit_fails_without_a_working_editor(cli, editor, monkeypatch):
    assert "no terminal" in cli.fails("edit")
    editor("sys.exit(3)")
    assert "failed. Check $VISUAL" in cli.fails("edit")
    editor("'café', encoding='cp1252'")
    assert "UTF-8" in cli.fails("edit", cli.save("Likes tea."))
    monkeypatch.setenv("VISUAL", "'unclosed")
    assert "$VISUAL" in cli.fails("edit")


def test_sessions_are_listed_shown_and_searched(cli):
    with Memory() as memory:
        memory.record(
            "s1",
            [{"role": "user", "content": "Why did the deploy fail?"}, {"role": "assistant", "content": "Disk full."}],
        )
    cli.save("The disk is encrypted.")
    assert "2 turns" in cli("sessions")
    assert cli("sessions", "--json") == cli("sessions", "list", "--json")
    assert "#1 assistant" in cli("sessions", "show", "s1")
    assert cli.texts("sessions", "show", "s1") == ["Why did the deploy fail?", "Disk full."]
    out = cli("sessions", "search", "disk")
    assert "session s1 #1" in out
    assert "encrypted" not in out
    cli.fails("sessions", "show", "s2")


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["forget", "nope"], 1, "nope"),
        (["undo"], 1, "nothing to undo"),
        (["remember", "x" * 8001], 1, "8,000"),
        (["remember", "x", "--at", "soon"], 1, "not a time"),
        (["list", "--user", ""], 1, "user"),
        (["list", "--scope", "global"], 2, "project"),
        (["remember"], 2, "byheart remember --help"),
        (["recal"], 2, "'recall'"),
    ],
)
def test_bad_input_is_one_line(cli, args, code, words):
    assert words in cli.fails(*args, code=code)
