"""`shelfgate token`."""

import click
from sqlalchemy import Connection

from shelfgate.accounts import COMMAND_LINE, tokens, users
from shelfgate.errors import ActionCode
from shelfgate.site import open_site


@click.group()
def token() -> None:
    """Manage API tokens."""


@token.command()
@click.argument("name")
@click.option("--label", default="", help="What it is for.")
def add(name: str, label: str) -> None:
    """Print a new token that acts as the user NAME. It is revoked on the user's page in the console."""

    def work(conn: Connection) -> str:
        if not (user := users.find(conn, name)):
            raise ActionCode.NOT_FOUND.refusal(kind="user", name=name)
        return tokens.add(conn, COMMAND_LINE, user, label)

    click.echo(open_site().db.transact(work))
