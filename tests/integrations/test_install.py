import codecs
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hosting import Session, byheart, repository

from byheart import Memory

FILES = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "claude-desktop": f"{'Library/Application Support' if sys.platform == 'darwin' else '.config'}/Claude/"
    "claude_desktop_config.json",
}
SETTINGS = ".claude/settings.json"
JSON = json.dumps({"name": "Zoë", "mcpServers": {"db": {"env": {"KEY": "private"}}}}, indent="\t", ensure_ascii=False)
TOML = """\
# My settings
model = 'o9'   # the best

[mcp_servers.db]
env = { KEY = "private" }

[tui]
theme = "Zoë"
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A throwaway home folder."""
    (folder := tmp_path / "user").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("APPDATA", str(folder / ".config"))
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


def install(*arguments):
    result = byheart("install", *arguments)
    assert (result.code, result.err) == (0, "")
    return result.out


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def load(path):
    return (tomllib if path.suffix == ".toml" else json).loads(path.read_text("utf-8-sig"))


def servers(path):
    return load(path)["mcp_servers" if path.suffix == ".toml" else "mcpServers"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("host", FILES)
def test_installing_twice_is_installing_once(user, home, host):
    install(host)
    entry = servers(user / FILES[host])["byheart"]
    assert Path(entry["command"]).is_absolute()
    assert f"--home={home}" in entry["args"]
    once = snapshot(user)
    assert "Changed" not in install(host)
    assert snapshot(user) == once


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("host", FILES)
def test_the_rest_of_the_file_is_kept_to_the_byte(user, host, windows):
    content = (TOML if host == "codex" else JSON).encode()
    content = codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n") if windows else content
    path = put(user / FILES[host], content)
    assert "private" not in install(host)
    assert list(servers(path)) == ["db", "byheart"]
    install(host, "--remove")
    assert path.read_bytes() == content


@pytest.mark.parametrize("host", FILES)
def test_a_dry_run_and_a_needless_removal_write_nothing(tmp_path, host):
    assert "Would change" in install(host, "--dry-run")
    assert "Changed" not in install(host, "--remove")
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("cursor", FILES["cursor"], '{"mcpServers": {} // mine\n}'),
        ("cursor", FILES["cursor"], '{"mcpServers": []}'),
        ("cursor", FILES["cursor"], '{"a": 1, "a": 2}'),
        ("cursor", FILES["cursor"], "[]"),
        ("cursor", FILES["cursor"], "{}".encode("utf-16")),
        ("cursor", FILES["cursor"], '{"mcpServers": {"byheart": {"url": "https://example.com/mcp"}}}'),
        ("codex", FILES["codex"], "model = "),
        ("codex", FILES["codex"], "[a]\nb = 1\n[a.b]\n"),
        ("claude-code", FILES["claude-code"], "{"),
        ("claude-code", SETTINGS, '{"hooks": {"Stop": {}}}'),
        ("claude-code", SETTINGS, '{"permissions": "all"}'),
    ],
)
def test_a_file_that_cannot_be_used_stops_every_change(user, host, file, content):
    path = put(user / file, content)
    before = snapshot(user)
    result = byheart("install", host)
    assert result.code == 1
    assert str(path) in result.err
    assert snapshot(user) == before


def test_a_link_its_permissions_and_the_persons_additions_stay(user, tmp_path):
    real = put(tmp_path / "dotfiles.json", r'{"cut": "\ud83d", "mcpServers": {"byheart": {"env": {"A": "1"}}}}')
    real.chmod(0o640)
    (link := user / FILES["cursor"]).parent.mkdir()
    link.symlink_to(real)
    install("cursor", "--user", "ann")
    assert (link.is_symlink(), real.stat().st_mode & 0o777, load(real)["cut"]) == (True, 0o640, "\ud83d")
    assert servers(real)["byheart"]["env"] == {"A": "1"}
    assert "--user=ann" in servers(real)["byheart"]["args"]


def test_hooks_and_rules_sit_beside_the_persons_own_and_follow_the_options(user, tmp_path):
    own = {"hooks": [{"type": "command", "command": "say done"}]}
    mine = {"hooks": {"Stop": [own]}, "permissions": {"deny": ["Read(.env)"]}}
    path = put(user / SETTINGS, json.dumps(mine))
    install("claude-code")
    install("claude-code", "--home", tmp_path / "other", "--trust-project-files")
    [first, ours] = load(path)["hooks"]["Stop"]
    assert first == own
    assert "--trust-project-files" in ours["hooks"][0]["command"]
    rules = [f"{tool}(/{tmp_path}/other/**)" for tool in ("Read", "Edit")]
    assert set(load(path)["permissions"]["deny"]) == {"Read(.env)", "Bash(byheart *)", *rules}
    install("claude-code", "--no-deny-rules")
    assert load(path)["permissions"] == mine["permissions"]
    install("claude-code")
    install("claude-code", "--remove")
    assert load(path) == mine


def test_the_installed_hook_runs_with_an_awkward_home_and_ignores_the_projects_modules(user, tmp_path):
    with Memory(home := tmp_path / "it's $my `home`") as memory:
        memory.path("user").write_text("- The user is left-handed.\n")
    install("claude-code", "--home", home)
    session = Session(repository(tmp_path / "shop"))
    put(session.folder / "click.py", "raise SystemExit(2)")
    command = load(user / SETTINGS)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, cwd=session.folder, input=session.event(), capture_output=True)
    assert b"left-handed" in done.stdout


def test_the_hosts_own_variables_say_where_its_settings_are(user, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(elsewhere := tmp_path / "elsewhere"))
    monkeypatch.setenv("CODEX_HOME", str(elsewhere))
    install("claude-code")
    install("codex")
    assert {path.name for path in snapshot(elsewhere)} == {".claude.json", "settings.json", "config.toml"}
    assert snapshot(user) == {}


def test_a_databases_password_is_not_copied_into_settings(user):
    result = byheart(
        "install", "cursor", "--dry-run", "--user", "ann", "--home", "postgresql://ann:sesame@127.0.0.1/db"
    )
    assert (result.code, "pgpass" in result.err, "sesame" in result.out + result.err) == (1, True, False)


def test_a_missing_extra_is_named_before_anything_is_written(user, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert 'pip install ".[mcp]"' in byheart("install", "cursor").err
    assert snapshot(user) == {}


@pytest.mark.parametrize(
    "content",
    [
        '[mcp_servers.a]\ncommand = "a"\n[projects."/x"]\ntrust = 1\n[mcp_servers.b]\ncommand = "b"\n',
        'mcp_servers.a.command = "a"\nmcp_servers.a.args = []\napproval_policy = "never"\n',
        "[mcp_servers]\n# none yet\n",
        'mcp_servers = {a = {command = "a"}}\n',
    ],
)
def test_any_layout_of_toml_keeps_its_settings_and_comments(user, content):
    path, later = put(user / FILES["codex"], content), '\n# mine\n[profiles.p]\nmodel = "o9"\n'
    install("codex")
    put(path, path.read_text() + later)
    install("codex", "--user", "bob")
    assert "--user=bob" in servers(path)["byheart"]["args"]
    install("codex", "--remove")
    assert path.read_text() == content + later
