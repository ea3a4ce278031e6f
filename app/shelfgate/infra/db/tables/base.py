"""The metadata, and helpers for declaring tables and columns."""

from typing import Any

from sqlalchemy import Column, Integer, MetaData, Table

from shelfgate.infra.db.columns import Id

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)


def table(name: str, *parts: Any) -> Table:
    # Without AUTOINCREMENT, SQLite gives a deleted row's id to the next one.
    numbered = any(isinstance(part, Column) and part.autoincrement is True for part in parts)
    return Table(
        name,
        metadata,
        *parts,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
        sqlite_autoincrement=numbered,
    )


def clustered(definition: Table) -> Table:
    """Store a table in the order of its key, as InnoDB always does. SQLite would store a composite key twice."""
    definition.dialect_kwargs["sqlite_with_rowid"] = False
    return definition


def serial() -> Column[int]:
    return Column("id", Id, primary_key=True, autoincrement=True)


def key(name: str, kind: Any, *args: Any) -> Column[Any]:
    return Column(name, kind, *args, primary_key=True, autoincrement=False)


def needed(name: str, kind: Any, *args: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, *args, nullable=False, **options)


def count(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")
