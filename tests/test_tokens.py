import base64
import json

import pytest
from helpers import files_holding

from byheart import InvalidInputError, Memory, NotFoundError, SecretError, formats, tokens
from byheart.cli import main
from byheart.common import times

pytestmark = pytest.mark.stores


def renamed(secret, user):
    return f"byheart_{base64.urlsafe_b64encode(user.encode()).decode().rstrip('=')}_{secret[-48:]}"


@pytest.mark.parametrize("user", ["ana", "Đà Nẵng_?>/../★", "𝔞" * 256])
def test_a_token_names_its_user_until_it_is_revoked(home, user):
    with Memory(home, user=user) as memory:
        issued = tokens.create(memory, name="laptop")
        assert tokens.verify(home, issued.secret) == issued.token
        assert (issued.token.user, issued.token.role) == (user, "agent")
        assert tokens.listed(memory) == [tokens.revoke(memory, issued.token.id)] == [issued.token]
        assert (tokens.verify(home, issued.secret), tokens.listed(memory)) == (None, [])


def test_only_a_hash_is_kept(home, memory):
    issued = tokens.create(memory)
    assert not files_holding(home, issued.secret[-48:])
    assert issued.secret not in repr(issued)
    assert issued.token.id not in "".join(formats.export_jsonl(memory))


def test_a_token_is_one_users_alone(home, memory):
    issued = tokens.create(memory)
    with Memory(home, user="bo") as other:
        assert (tokens.verify(home, renamed(issued.secret, "bo")), tokens.listed(other)) == (None, [])
        with pytest.raises(NotFoundError):
            tokens.revoke(other, issued.token.id)


def test_bad_tokens_create_nothing(home):
    strangers = [renamed("0" * 48, user) for user in ("stranger", "../stranger", " ", "\0", "x" * 300)]
    for secret in ("", "byheart_", f"byheart_AAAAA_{0:048}", f"byheart___8_{0:048}", "é", tokens.NOBODYS, *strangers):
        assert tokens.verify(home, secret) is None
    assert not (files_holding(home, "stranger") if isinstance(home, str) else home.exists())


def test_a_token_expires(home, memory, monkeypatch):
    secret = tokens.create(memory, expires="2999-01-01").secret
    assert tokens.verify(home, secret)
    monkeypatch.setattr(times, "now", lambda: times.micros("2999-01-02", "now"))
    assert (tokens.verify(home, secret), tokens.listed(memory)) == (None, [])
    with pytest.raises(InvalidInputError, match="future"):
        tokens.create(memory, expires="2999-01-01")


def test_erasing_a_user_ends_their_tokens(home, memory):
    secret = tokens.create(memory).secret
    memory.erase_all()
    assert tokens.verify(home, secret) is None


@pytest.mark.local
def test_a_restored_backup_revives_no_token(memory, tmp_path):
    secret = tokens.create(memory).secret
    (folder := tmp_path / "restored" / "default").mkdir(parents=True)
    memory.backup(folder / "memory.db")
    assert tokens.verify(folder.parent, secret) is None


def test_the_commands(home, capsys, tmp_path, monkeypatch):
    def run(*args, code=0):
        assert main(["token", "--user", "ana", *args]) == code
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    token = tokens.verify(home, run("create", "--name", "laptop").out.strip())
    assert (token.user, token.role) == ("ana", "agent")
    assert "--yes" in run("create", "--role", "person", code=1).err
    assert json.loads(run("create", "--role", "person", "--yes", "--json").out)["token"]["role"] == "person"
    assert f"{token.id}  laptop" in run("list").out == run().out
    assert token.id in run("revoke", token.id).out
    assert "token list" in run("revoke", token.id, code=1).err
    assert [found["role"] for found in json.loads(run("list", "--json").out)] == ["person"]


def test_a_token_is_a_secret(memory):
    with pytest.raises(SecretError, match="a byheart token"):
        memory.remember(f"Sign in with {tokens.create(memory).secret}")
