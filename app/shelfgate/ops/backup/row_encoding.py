"""Rows as the database holds them, in a form that depends neither on its kind nor on this version's column types."""

import base64
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import Column, Connection, Date, LargeBinary, MetaData, Table, TypeDecorator, text
from sqlalchemy.types import NullType, TypeEngine

from shelfgate.infra.db.columns import Time

Kind = Literal["plain", "bytes", "time", "date"]

_KINDS: dict[type, Kind] = {bytes: "bytes", datetime: "time", date: "date"}
_KINDS |= dict.fromkeys((bool, int, float, str), "plain")
_TYPES: dict[Kind, TypeEngine[Any]] = {"plain": NullType(), "bytes": LargeBinary(), "time": Time(), "date": Date()}

FROM_JSON: dict[Kind, Callable[[Any], Any]] = {
    "plain": lambda value: value,
    "bytes": base64.b64decode,
    "time": datetime.fromisoformat,
    "date": date.fromisoformat,
}


def to_json(value: bytes) -> str:
    """Encode bytes, which orjson cannot write by itself."""
    return base64.b64encode(value).decode()


def kinds_of(table: Table) -> dict[str, Kind]:
    def stored(kind: TypeEngine[Any]) -> TypeEngine[Any]:
        return stored(kind.impl_instance) if isinstance(kind, TypeDecorator) else kind

    return {column.name: _KINDS[stored(column.type).python_type] for column in table.c}


def bare_table(name: str, columns: Mapping[str, Kind]) -> Table:
    return Table(name, MetaData(), *(Column(column, _TYPES[kind]) for column, kind in columns.items()))


def last_id(conn: Connection, name: str) -> int | None:
    """Return the highest id that a table gave out. A deleted row's id must not be reused: others may name it."""
    if conn.dialect.name == "sqlite":
        last: int | None = conn.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": name})
        return last
    definition = conn.exec_driver_sql(f"SHOW CREATE TABLE {_quoted(conn, name)}").one()[1]
    found = re.search(r" AUTO_INCREMENT=([0-9]+)", definition)
    return int(found[1]) - 1 if found else None


def set_last_id(conn: Connection, name: str, last: int) -> None:
    """Make a table's next id follow `last`. On MySQL this commits."""
    if conn.dialect.name == "sqlite":
        conn.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": name})
        conn.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": name, "last": last})
    else:
        conn.exec_driver_sql(f"ALTER TABLE {_quoted(conn, name)} AUTO_INCREMENT = {last + 1:d}")


def _quoted(conn: Connection, name: str) -> str:
    return conn.dialect.identifier_preparer.quote_identifier(name)
