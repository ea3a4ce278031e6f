"""Set-based statements: a batch costs a fixed number of them, however many rows it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Column, ColumnElement, Connection, Dialect, Insert, Row, Select, Table, bindparam, select, update
from sqlalchemy.dialects import mysql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler

from shelfgate.infra.db.columns import Amount, Key, Markup, Packed
from shelfgate.infra.db.tables import counter

T = TypeVar("T")

# A row of any table or query; its columns are read as attributes.
Record = Row[*tuple[Any, ...]]
Query = Select[*tuple[Any, ...]]

_MAX_IN_LIST = 10_000


def chunks(values: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(values)
    while chunk := list(islice(iterator, size)):
        yield chunk


def fetch_in(conn: Connection, query: Query, column: ColumnElement[Any], values: Iterable[Any]) -> list[Record]:
    """The query's rows whose `column` is among `values`, which are sorted so that locks come in order."""
    rows: list[Record] = []
    for chunk in chunks(sorted(set(values)), _MAX_IN_LIST):
        rows += conn.execute(query.where(column.in_(bindparam(None, chunk, column.type, expanding=True)))).all()
    return rows


def delete_in(conn: Connection, column: Any, values: Iterable[Any]) -> None:
    for chunk in chunks(values, _MAX_IN_LIST):
        conn.execute(column.table.delete().where(column.in_(chunk)))


def insert_many(conn: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, which must all have the same columns."""
    if rows:
        _execute_many(conn, table, rows, None)


def upsert_many(conn: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *, keep: Iterable[str] = ()) -> None:
    """Insert the rows, or overwrite all but the columns in `keep` where the primary key exists.

    This is also the way to update in bulk, since PyMySQL sends an UPDATE once for each row. On MySQL it
    fires on any unique key, so rows that may clash on another one go through `insert_many`.
    """
    if rows:
        keys = [column.name for column in table.primary_key]
        spared = {*keys, *keep}
        _execute_many(conn, table, rows, tuple([name for name in rows[0] if name not in spared] or keys[:1]))


def _execute_many(
    conn: Connection, table: Table, rows: Sequence[Mapping[str, Any]], overwritten: tuple[str, ...] | None
) -> None:
    """Values are converted a column at a time; SQLAlchemy's way, a row at a time, costs more than the database."""
    compiled = _compile(conn.dialect, table, tuple(rows[0]), overwritten)
    names = compiled.positiontup or list(rows[0])
    columns = [_bound(conn.dialect, table.c[name], list(map(itemgetter(name), rows))) for name in names]
    values = zip(*columns, strict=True)
    parameters: Any = list(values) if compiled.positional else [dict(zip(names, row, strict=True)) for row in values]
    conn.exec_driver_sql(compiled.string, parameters)


@lru_cache(maxsize=256)
def _compile(
    dialect: Dialect, table: Table, names: tuple[str, ...], overwritten: tuple[str, ...] | None
) -> SQLCompiler:
    statement: Insert = table.insert()
    if overwritten and dialect.name == "sqlite":
        insert = sqlite.insert(table)
        statement = insert.on_conflict_do_update(table.primary_key, set_={n: insert.excluded[n] for n in overwritten})
    elif overwritten:
        upsert = mysql.insert(table)
        statement = upsert.on_duplicate_key_update({name: upsert.inserted[name] for name in overwritten})
    return statement.inline().compile(dialect=dialect, column_keys=list(names))


def _bound(dialect: Dialect, column: Column[Any], values: list[Any]) -> list[Any]:
    convert = column.type.dialect_impl(dialect).bind_processor(dialect)
    if convert is None:
        return values
    if isinstance(kind := column.type, Key | Packed | Markup | Amount):  # both drivers take these as they come
        return [None if value is None else kind.process_bind_param(value, dialect) for value in values]
    if all(value is values[0] for value in values):  # as a batch's timestamp is
        return [convert(values[0])] * len(values)
    return [None if value is None else convert(value) for value in values]


def advance_counter(conn: Connection, name: str, count: int) -> range:
    """The next `count` numbers. The counter stays locked until the transaction ends."""
    if not count:
        return range(0)
    conn.execute(update(counter).where(counter.c.name == name).values(value=counter.c.value + count))
    last = counter_value(conn, name)
    return range(last - count + 1, last + 1)


def counter_value(conn: Connection, name: str) -> int:
    return int(conn.execute(select(counter.c.value).where(counter.c.name == name)).scalar_one())
