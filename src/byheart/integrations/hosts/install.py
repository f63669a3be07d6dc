"""Put byheart into a host's settings, or take it out. Every file is read before any is written."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qs, urlsplit

import click

from byheart.common.home import expanded
from byheart.errors import InvalidInputError
from byheart.guard.trust import HOST_PREFIX
from byheart.integrations.hosts.calls import WRITING_TOOLS
from byheart.integrations.hosts.failures import TIMEOUT
from byheart.integrations.hosts.hooks import EVENTS
from byheart.integrations.hosts.settings import Settings

Host = Literal["claude-code", "codex", "cursor", "claude-desktop"]

_PROGRAM = ("-P", "-m", "byheart")  # without -P, Python would import modules from whatever project the host is in
_OURS = f" {' '.join(_PROGRAM)} hook "
_DENY = ("permissions", "deny")
_DESKTOP = "claude_desktop_config.json"


@dataclass(frozen=True)
class Setup:
    """Which memory the host gets. A host does not see the shell's environment, so the home is always spelled out."""

    home: str
    user: str | None = None
    project: str | None = None
    trust_files: bool = False
    deny: bool = True

    def arguments(self, *command: str) -> list[str]:
        options = {"--home": _spelled_out(self.home), "--user": self.user, "--project": self.project}
        return [*_PROGRAM, *command, *(f"{name}={value}" for name, value in options.items() if value is not None)]


class Edit(NamedTuple):
    settings: Settings
    entries: list[str]  # what byheart has there afterwards, in words. The rest of the file may hold keys.


def plan(host: Host, setup: Setup | None) -> list[Edit]:
    """The host's files as they should be, not yet saved. With no `setup`, byheart is removed."""
    match host:
        case "claude-code":
            folder = os.environ.get("CLAUDE_CONFIG_DIR")
            server = _server(expanded(folder or "~") / ".claude.json", "mcpServers", setup, "--hooks")
            return [_hooks(Settings(expanded(folder or "~/.claude") / "settings.json"), setup), server]
        case "codex":
            return [_server(expanded(os.environ.get("CODEX_HOME") or "~/.codex") / "config.toml", "mcp_servers", setup)]
        case "cursor":
            return [_server(expanded("~/.cursor/mcp.json"), "mcpServers", setup)]
        case "claude-desktop":
            return [_server(Path(click.get_app_dir("Claude")).with_name("Claude") / _DESKTOP, "mcpServers", setup)]


def _server(path: Path, key: str, setup: Setup | None, *options: str) -> Edit:
    settings = Settings(path)
    if setup is None:
        settings.remove((key, "byheart"))
        return Edit(settings, [])
    arguments = setup.arguments("mcp", *options)
    if settings.find((key, "byheart", "url")):
        raise InvalidInputError(f"{path} already has a remote server named byheart. Rename it, or use --remove first.")
    entry = settings.table(key, "byheart")  # the person's own additions, such as `env`, stay
    entry.update(command=sys.executable, args=arguments)
    return Edit(settings, [f"server: {shlex.join([sys.executable, *arguments])}"])


def _hooks(settings: Settings, setup: Setup | None) -> Edit:
    entries, stale = [], set(_installed_rules(settings))
    for hook, event in EVENTS.items():
        groups = settings.list_at(("hooks", event))
        ours = [_group(hook, setup)] if setup else []
        if [group for group in groups if _commands(group)] != ours:
            settings.set_list(("hooks", event), [*_without_ours(groups), *ours])
        entries += [f"{event} hook: {command}" for group in ours for command in _commands(group)]
    rules = _rules(_spelled_out(setup.home)) if setup and setup.deny else []
    kept = [rule for rule in settings.list_at(_DENY) if rule in rules or str(rule) not in stale]
    settings.set_list(_DENY, kept + [rule for rule in rules if rule not in kept])
    return Edit(settings, entries + [f"deny: {rule}" for rule in rules])


def _group(hook: str, setup: Setup) -> dict[str, Any]:
    arguments = setup.arguments("hook", hook, *["--trust-project-files"] * setup.trust_files)
    entry = {"type": "command", "command": shlex.join([Path(sys.executable).as_posix(), *arguments])}
    if hook == "stop":  # it may have the model to download
        return {"hooks": [entry | {"async": True}]}
    matcher = {"matcher": "|".join(HOST_PREFIX + name for name in WRITING_TOOLS)} if hook == "tool" else {}
    return {**matcher, "hooks": [entry | {"timeout": TIMEOUT}]}


def _is_ours(entry: Any) -> bool:
    return isinstance(entry, dict) and _OURS in str(entry.get("command"))


def _commands(group: Any) -> list[str]:
    """byheart's commands in one of an event's groups."""
    entries = group.get("hooks") if isinstance(group, dict) else None
    return [entry["command"] for entry in entries if _is_ours(entry)] if isinstance(entries, list) else []


def _without_ours(groups: Sequence[Any]) -> list[Any]:
    kept = []
    for group in groups:
        if not _commands(group):
            kept.append(group)
        elif others := [entry for entry in group["hooks"] if not _is_ours(entry)]:
            kept.append(group | {"hooks": others})
    return kept


def _rules(home: str) -> list[str]:
    """They keep the model to the tools, where the guard sees what it does."""
    if "://" in home:
        return ["Bash(byheart *)"]
    path = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", Path(home).as_posix())
    pattern = "/" + re.sub(r"[\\*?\[\]]", r"\\\g<0>", path) + "/**"  # two slashes mark an absolute path
    return [f"Read({pattern})", f"Edit({pattern})", "Bash(byheart *)"]


def _installed_rules(settings: Settings) -> list[str]:
    """The rules that an earlier install made, perhaps for another home."""
    commands = [line for group in settings.list_at(("hooks", EVENTS["start"])) for line in _commands(group)]
    try:
        words = [word for line in commands for word in shlex.split(line) if word.startswith("--home=")]
    except ValueError:
        raise settings.unusable("byheart's hook has an unclosed quote") from None
    return [rule for word in words for rule in _rules(word.removeprefix("--home="))]


def _spelled_out(home: str) -> str:
    if "://" not in home:
        return str(expanded(home))
    if urlsplit(home).password or "password" in parse_qs(urlsplit(home).query):
        raise InvalidInputError(
            "That URL holds a password, which would be copied into the host's settings. Put it in ~/.pgpass instead."
        )
    return home
