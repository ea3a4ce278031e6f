"""`shelfgate user` and `shelfgate token`."""

import sys

import click
from sqlalchemy import Connection

from shelfgate.cli.base import main
from shelfgate.errors import ActionCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import COMMAND_LINE, Role, merchants, tokens, users
from shelfgate.infra.db import UserRow
from shelfgate.infra.site import open_site

password_option = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


def _get_user(conn: Connection, name: str) -> UserRow:
    if row := users.find(conn, name):
        return row
    raise ActionCode.NOT_FOUND.refusal(kind=_("user"), name=name)


def _password_hash(from_stdin: bool) -> str:
    if from_stdin:
        return users.hash_password(sys.stdin.readline().rstrip("\r\n"))
    return users.hash_password(click.prompt("Password", hide_input=True, confirmation_prompt=True))


@main.group()
def user() -> None:
    """Manage users."""


@user.command()
@click.argument("name")
@click.option("--role", "roles", required=True, multiple=True, type=click.Choice([role.value for role in Role]))
@click.option("--merchant", metavar="CODE", help="For the merchant role. An unknown one is created, as a trusted one.")
@password_option
def add(name: str, roles: tuple[str, ...], merchant: str | None, password_stdin: bool) -> None:
    """Add a user. Repeat --role for several roles."""
    password_hash = _password_hash(password_stdin)

    def work(conn: Connection) -> None:
        merchant_id = merchants.find_or_add(conn, COMMAND_LINE, merchant).id if merchant else None
        users.add(conn, COMMAND_LINE, name, password_hash, [Role(role) for role in roles], merchant_id)

    open_site().db.transact(work)
    click.echo(f"Added {name}.")


@user.command()
@click.argument("name")
@password_option
def password(name: str, password_stdin: bool) -> None:
    """Set a user's password, and sign them out everywhere."""
    password_hash = _password_hash(password_stdin)
    open_site().db.transact(lambda conn: users.set_password(conn, COMMAND_LINE, _get_user(conn, name), password_hash))
    click.echo(f"Set the password of {name}.")


@main.group()
def token() -> None:
    """Manage API tokens."""


@token.command("add")
@click.argument("name")
@click.option("--label", default="", help="What it is for.")
def add_token(name: str, label: str) -> None:
    """Print a new token that acts as the user NAME."""
    click.echo(open_site().db.transact(lambda conn: tokens.add(conn, COMMAND_LINE, _get_user(conn, name), label)))


@token.command("list")
@click.argument("name")
def list_tokens(name: str) -> None:
    """The tokens of the user NAME, each by its first characters."""
    with open_site().db.read() as conn:
        for row in tokens.of_user(conn, _get_user(conn, name).id):
            used = f"used {row.used_at:%Y-%m-%d}" if row.used_at else "never used"
            click.echo(f"{row.hint}  made {row.created_at:%Y-%m-%d}  {used}  {row.label}".rstrip())


@token.command()
@click.argument("name")
@click.argument("start")
def revoke(name: str, start: str) -> None:
    """Revoke the user's token that begins with START, as `token list` shows it."""

    def work(conn: Connection) -> None:
        owner = _get_user(conn, name)
        if not (matches := [row for row in tokens.of_user(conn, owner.id) if start.startswith(row.hint)]):
            raise ActionCode.NOT_FOUND.refusal(kind=_("token"), name=start[:9])
        for row in matches:
            tokens.revoke(conn, COMMAND_LINE, owner, row.id)

    open_site().db.transact(work)
