"""Set-based statements: a batch costs a fixed number of them, however many rows it has."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

import orjson
from sqlalchemy import ColumnElement, Connection, LargeBinary, Row, Select, Table, bindparam, cast, func, select, update
from sqlalchemy.dialects import mysql, sqlite

from shelfgate.infra.db.columns import Key
from shelfgate.infra.db.tables import counter

T = TypeVar("T")

# A row of any table or query; its columns are read as attributes.
Record = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]

_MAX_IN_LIST, _LONG_LIST = 10_000, 100


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def fetch_in(conn: Connection, query: Query, column: ColumnElement[Any], values: Iterable[Any]) -> list[Record]:
    """The query's rows whose `column` is among `values`, which are sorted so that locks come in order."""
    rows: list[Record] = []
    for chunk in chunks(sorted(set(values)), _MAX_IN_LIST):
        rows += conn.execute(query.where(among(conn, column, chunk))).all()
    return rows


def delete_in(conn: Connection, column: Any, values: Iterable[Any]) -> None:
    for chunk in chunks(values, _MAX_IN_LIST):
        conn.execute(column.table.delete().where(among(conn, column, chunk)))


def among(conn: Connection, column: ColumnElement[Any], values: list[Any]) -> ColumnElement[bool]:
    """`IN`, for a batch. SQLite gets a long list as one parameter, since naming each costs more than finding it."""
    if conn.dialect.name == "sqlite" and len(values) >= _LONG_LIST:
        if all(type(value) is int for value in values):
            return column.in_(select(_each(values)))
        if isinstance(column.type, Key) and "".join(values).isprintable():  # SQLite's JSON ends a text at a NUL
            return column.in_(select(cast(_each(values), LargeBinary)))
    return column.in_(bindparam(None, values, column.type, expanding=True))


def _each(values: list[Any]) -> ColumnElement[Any]:
    return func.json_each(orjson.dumps(values).decode()).table_valued("value").c.value


def insert_many(conn: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, which must all have the same columns."""
    if rows:
        conn.execute(table.insert(), rows)


def upsert_many(
    conn: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, keep: Collection[str] = ()
) -> None:
    """Insert the rows, or overwrite all but the columns in `keep` where the primary key exists.

    This is also the way to update in bulk, since PyMySQL sends an UPDATE once for each row. On MySQL it
    fires on any unique key, so rows that may clash on another one go through `insert_many`.
    """
    if not rows:
        return
    keys = [column.name for column in table.primary_key]
    names = [name for name in rows[0] if name not in {*keys, *keep}] or keys[:1]
    if conn.dialect.name == "sqlite":
        insert = sqlite.insert(table)
        conn.execute(insert.on_conflict_do_update(keys, set_={name: insert.excluded[name] for name in names}), rows)
    else:
        upsert = mysql.insert(table)
        conn.execute(upsert.on_duplicate_key_update({name: upsert.inserted[name] for name in names}), rows)


def advance_counter(conn: Connection, name: str, count: int) -> range:
    """The next `count` numbers. The counter stays locked until the transaction ends."""
    if not count:
        return range(0)
    conn.execute(update(counter).where(counter.c.name == name).values(value=counter.c.value + count))
    last = counter_value(conn, name)
    return range(last - count + 1, last + 1)


def counter_value(conn: Connection, name: str) -> int:
    return int(conn.execute(select(counter.c.value).where(counter.c.name == name)).scalar_one())
