"""Give byheart to an agent that the person already has."""

from importlib import import_module
from typing import get_args

import click

from byheart.cli import output
from byheart.cli.base import Run, command
from byheart.cli.output import Styled
from byheart.common import extras
from byheart.common.home import default_home
from byheart.core import DEFAULT_USER
from byheart.integrations.hosts.install import Edit, Host, Setup, plan
from byheart.memory import Memory


@command()
@click.argument("host", metavar="HOST", type=click.Choice(get_args(Host)))
@click.option("--dry-run", is_flag=True, help="Show what would be set, and change nothing.")
@click.option("--remove", is_flag=True, help="Take byheart out of the host. Your notes stay.")
@click.option("--trust-project-files", is_flag=True, help="Claude Code: a repository's files are not outside content.")
@click.option("--no-deny-rules", is_flag=True, help="Claude Code: leave the home and this command open to the model.")
def install(run: Run, host: Host, dry_run: bool, remove: bool, trust_project_files: bool, no_deny_rules: bool) -> None:
    """Add byheart to claude-code, codex, cursor or claude-desktop.

    Every HOST gets the MCP server. Claude Code also gets hooks, which load notes and record sessions, and deny rules
    for the home. Run it again to change the options.

    Examples:
      byheart install claude-code
      byheart install cursor --dry-run
      byheart install codex --remove
    """
    if host != "claude-code" and (trust_project_files or no_deny_rules):
        raise click.UsageError("--trust-project-files and --no-deny-rules are only for claude-code.")
    home, user = default_home() if run.home is None else run.home, None if run.user is DEFAULT_USER else run.user
    edits = plan(host, None if remove else Setup(home, user, run.project, trust_project_files, not no_deny_rules))
    if not remove and not dry_run:
        _try_out(run)
    for edit in edits:
        if edit.settings.changed and not dry_run:
            edit.settings.save()
    if run.json:
        files = [{"path": edit.settings.path, "changed": edit.settings.changed, "set": edit.entries} for edit in edits]
        return output.as_json({"host": host, "dry_run": dry_run, "files": files})
    for edit in edits:
        _show(edit, dry_run)
    if not dry_run and any(edit.settings.changed for edit in edits):
        output.hint("Your notes are untouched." if remove else f"Restart {host} to use it.")
    return None


def _try_out(run: Run) -> None:
    """Fail here, where the person sees why, and not later inside the host."""
    with extras.needs("mcp"):
        import_module("mcp")
    Memory(run.home, user=run.user, project=run.project).close()


def _show(edit: Edit, dry_run: bool) -> None:
    verb = "Unchanged" if not edit.settings.changed else "Would change" if dry_run else "Changed"
    output.say(Styled(verb, "good" if edit.settings.changed else "dim"), f" {edit.settings.path}")
    for entry in edit.entries:
        output.hint(f"  {entry}")
