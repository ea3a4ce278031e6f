"""`shelfgate token`."""

import click
from sqlalchemy import Connection

from shelfgate.cli.accounts import get_user
from shelfgate.errors import ActionCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import COMMAND_LINE, tokens
from shelfgate.infra.site import open_site


@click.group()
def token() -> None:
    """Manage API tokens."""


@token.command()
@click.argument("name")
@click.option("--label", default="", help="What it is for.")
def add(name: str, label: str) -> None:
    """Print a new token that acts as the user NAME."""
    click.echo(open_site().db.transact(lambda conn: tokens.add(conn, COMMAND_LINE, get_user(conn, name), label)))


@token.command("list")
@click.argument("name")
def list_tokens(name: str) -> None:
    """The tokens of the user NAME, each by its first characters."""
    with open_site().db.read() as conn:
        for row in tokens.of_user(conn, get_user(conn, name).id):
            used = f"used {row.used_at:%Y-%m-%d}" if row.used_at else "never used"
            click.echo(f"{row.hint}  made {row.created_at:%Y-%m-%d}  {used}  {row.label}".rstrip())


@token.command()
@click.argument("name")
@click.argument("start")
def revoke(name: str, start: str) -> None:
    """Revoke the user's token that begins with START, as `token list` shows it."""

    def work(conn: Connection) -> None:
        user = get_user(conn, name)
        if not (matches := [row for row in tokens.of_user(conn, user.id) if start.startswith(row.hint)]):
            raise ActionCode.NOT_FOUND.refusal(kind=_("token"), name=start[:9])
        for row in matches:
            tokens.revoke(conn, COMMAND_LINE, user, row.id)

    open_site().db.transact(work)
