"""Serve memory to an MCP client."""

from pathlib import Path

import click

from byheart.cli.base import Run, command, working_folder
from byheart.memory import Memory


@command()
@click.option("--hooks", is_flag=True, help="Judge each save by the conversation that Claude Code's hooks report.")
def mcp(run: Run, hooks: bool) -> None:
    """Serve the five tools over MCP, on standard input and output.

    A host runs this; byheart install sets that up. The project is found for each call, from the client's first root
    or else the working folder.

    Examples:
      byheart mcp
      byheart mcp --project shop
    """
    from byheart.integrations.hosts.scratch import Scratch
    from byheart.integrations.hosts.stdio import LocalServer

    def open_in(root: Path | None) -> Memory:
        return Memory(
            run.home, user=run.user, project=(root or working_folder()) if run.project is None else run.project
        )

    LocalServer(open_in, Scratch(run.home, run.user) if hooks else None).run()
