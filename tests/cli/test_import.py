from pathlib import Path

from exports import gpt_chat, gpt_message, write, write_zip

from byheart.core.finder import Finder
from byheart.upkeep import transfer


def export():
    chats = [gpt_chat(id, gpt_message("user", f"I drink {id}")) for id in ("tea", "rum")]
    return write_zip(Path("export.zip"), {"conversations.json": chats})


def test_chats_join_a_project_only_when_asked(cli):
    out = cli("import", export(), "--project", "shop")
    assert "Imported 2 turns in 2 sessions, tied to no project" in out
    assert cli.texts("recall", "tea", "--project", "blog")[0] == "I drink tea"
    cli("undo")
    assert "2 sessions, into project shop." in cli("import", export(), "--project", "shop", "--scope", "project")


def test_an_interrupted_import_says_so_and_carries_on(cli, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(transfer, "_BATCH", 1)
        patch.setattr(Finder, "embed_late", interrupt)
        assert "again to carry on" in cli.fails("import", export(), code=130)
    report = cli.json("import", export())
    assert (report["known"], report["turns"]) == (1, {"chatgpt-rum": 1})
    assert cli.json("doctor")["unembedded"] == 0


def test_the_option_that_the_refusal_names_works(cli):
    write(Path("m.json"), {"results": [{"memory": f"Is {name}", "user_id": name} for name in ("ann", "bob")]})
    assert "ann (1), bob (1). Pick one with --from-user" in cli.fails("import", "m.json")
    cli("import", "m.json", "--from-user", "bob")
    assert cli.texts("list") == ["Is bob"]
