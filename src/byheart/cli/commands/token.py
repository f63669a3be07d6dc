"""The tokens that `byheart serve` accepts."""

import click

from byheart import tokens
from byheart.cli import output, views
from byheart.cli.base import Group, Run, command
from byheart.cli.output import Styled
from byheart.common.times import day
from byheart.errors import InvalidInputError
from byheart.memory import Memory
from byheart.tokens import Token


@click.group(cls=Group, invoke_without_command=True)
@click.pass_context
def token(ctx: click.Context) -> None:
    """Create, list and revoke tokens for the server.

    Examples:
      byheart token create --name laptop
      byheart token list
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_tokens)


@command()
@click.option("--role", type=click.Choice(["agent", "person"]), default="agent", help="Who holds it.  [default: agent]")
@click.option("--name", default="", metavar="TEXT", help="What it is for, to tell it from others.")
@click.option("--expires", metavar="WHEN", help="When it stops working.  [default: never]")
@click.option("--yes", is_flag=True, help="Create a person's token without a terminal.")
def create(run: Run, role: tokens.Role, name: str, expires: str | None, yes: bool) -> None:
    """Create a token for one user, and print it once.

    An agent's token can save, recall and forget. A person's can also approve, pin, undo and erase, so never give
    one to a model.

    Examples:
      byheart token create --name laptop
      byheart token create --user ana --role person --expires 2030-01-01
    """
    if role == "person" and not yes and not run.at_terminal:
        raise InvalidInputError("A person's token can approve and erase. Run this in a terminal, or add --yes.")
    issued = tokens.create(_memory(run), role=role, name=name, expires=expires)
    if run.json:
        return output.as_json(issued)
    about = f" {role} token {issued.token.id} for {issued.token.user}. Copy it now: only its hash is kept."
    output.say(Styled("Created", "good"), about, err=True)  # so that $(byheart token create) is the token alone
    return output.say(issued.secret)


@command("list")
def list_tokens(run: Run) -> None:
    """List a user's tokens that still work.

    Examples:
      byheart token list --user ana
    """
    found = tokens.listed(_memory(run))
    if run.json:
        output.as_json(found)
    elif not found:
        output.say("No tokens.")
    else:
        for each in found:
            _show(each)


@command()
@click.argument("id")
def revoke(run: Run, id: str) -> None:
    """Revoke a token, at once and on every server.

    Examples:
      byheart token revoke ID
    """
    revoked = tokens.revoke(_memory(run), id)
    if run.json:
        output.as_json(revoked)
    else:
        output.say(Styled("Revoked", "good"), f" token {revoked.id}.")


def _memory(run: Run) -> Memory:
    """With no project, or the operator's working folder would become one of the user's."""
    return click.get_current_context().with_resource(Memory(run.home, user=run.user))


def _show(found: Token) -> None:
    expiry = f"expires {day(found.expires)}" if found.expires else ""
    output.entry(found.id, found.name or "(no name)", views.details(found.role, f"created {day(found.at)}", expiry))


for _command in (create, list_tokens, revoke):
    token.add_command(_command)
