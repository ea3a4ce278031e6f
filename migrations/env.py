"""Alembic's entry point. `infra.db.migrate` passes it a connection; the `alembic` command uses the settings."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection

from shelfgate.infra.db import Database, columns, mysql_ddl  # noqa: F401 (importing it registers it with Alembic)
from shelfgate.infra.db.tables import metadata
from shelfgate.infra.settings import load_settings


def render_item(kind: str, item: Any, autogen: Any) -> str | Literal[False]:
    """Write the project's column types by name in a generated migration."""
    if kind == "type":
        for name in ("Id", "LongText", "LongBytes"):
            if item is getattr(columns, name):
                return f"columns.{name}"
        if type(item).__module__ == columns.__name__:
            return f"columns.{type(item).__name__}()"
    return False


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_item=render_item)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with Database(load_settings()).write() as opened:
        migrate(opened)
