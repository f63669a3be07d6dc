"""The table of commands. A command's module is imported only when it is needed."""

from importlib import import_module

import click

from byheart.cli.base import Group

# In the order of `--help`: the name, and its "module:function" under `commands`.
COMMANDS = {
    "remember": "remember:remember",
    "recall": "recall:recall",
    "context": "recall:context",
    "list": "notes:list_notes",
    "edit": "edit:edit",
    "update": "notes:update",
    "versions": "notes:versions",
    "forget": "notes:forget",
    "unforget": "notes:unforget",
    "undo": "undo:undo",
    "review": "review:review",
    "erase": "erase:erase",
    "sessions": "sessions:sessions",
    "import": "importing:import_",
    "export": "export:export",
    "backup": "export:backup",
    "doctor": "doctor:doctor",
    "ask": "chat:ask",
    "chat": "chat:chat",
    "consolidate": "consolidate:consolidate",
    "mcp": "mcp:mcp",
    "install": "install:install",
    "hook": "hook:hook",
    "serve": "serve:serve",
    "token": "token:token",
}


class _App(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # all, so that click can suggest one
            module, function = COMMANDS[name].split(":")
            self.add_command(getattr(import_module(f"byheart.cli.commands.{module}"), function), name)
        return self.commands.get(cmd_name)


@click.group(cls=_App, invoke_without_command=True)
@click.version_option(package_name="byheart", message="byheart %(version)s")
@click.pass_context
def app(ctx: click.Context) -> None:
    """Long-term memory for AI agents: local, fast, and editable as Markdown.

    Examples:
      byheart remember "The user is allergic to peanuts."
      byheart recall "which foods should I avoid?"
      byheart import AGENTS.md
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())
