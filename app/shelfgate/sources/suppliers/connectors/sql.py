"""Tables in someone else's database, read by watermark.

A record is a row of the main table, with the row in force of each other table under that table's name. A full run pages
by key. An incremental one pages each table by (time, key), so that a page may end amid rows of one time, and it starts
an overlap before the watermark, so that it finds what a slow transaction committed late. Then it looks for the prices
that changed without a timestamp: those that have begun or ended by the clock, or were deleted.

The loss of one of a SKU's several price rows leaves no trace in the tables. So the watermark ends in a digest of which
SKUs have several, and an incremental run that finds another digest pages by key like a full one.
"""

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError

from shelfgate import clock
from shelfgate.errors import SupplierCode
from shelfgate.i18n import _
from shelfgate.infra.db import fetch_in, is_transient
from shelfgate.sources.suppliers.connectors import validity
from shelfgate.sources.suppliers.connectors.base import BaseConnector, Cursor, FetchRequest, Page, hide, unreachable
from shelfgate.sources.suppliers.connectors.validity import parse_time
from shelfgate.sources.suppliers.setup import Setup, invalid


def checked_url(text: str) -> tuple[str, str]:
    """Validate a database URL. Return it as it is used, and without its user and password for display."""
    try:
        url = sa.make_url(text.strip())
    except (ArgumentError, ValueError):
        url = None
    if url and url.drivername in ("sqlite", "sqlite+pysqlite") and url.database not in (None, "", ":memory:"):
        # Workers run in other folders than the command that names the file.
        whole = f"sqlite:///{Path(url.database or '').resolve()}"
        return whole, whole
    # An `@` in the host is the rest of a password that was not escaped.
    if url and url.get_backend_name() in ("mysql", "mariadb") and url.database and "@" not in (url.host or ""):
        shown = sa.URL.create("mysql", host=url.host, port=url.port, database=url.database)
        return url.set(drivername="mysql+pymysql").render_as_string(hide_password=False), str(shown)
    raise invalid("credential", _("The URL must be mysql://USER:PASSWORD@HOST/DATABASE or sqlite:///FILE."))


@dataclass(frozen=True)
class _JoinedTable:
    """A table whose rows belong to the main table's by `main_column` = `own_column`."""

    table: sa.TableClause
    own_column: str
    main_column: str


class SqlConnector(BaseConnector):
    def __init__(self, setup: Setup, url: str, zone: tzinfo = UTC) -> None:
        self._setup, self._url, self._zone = setup, sa.make_url(url), zone
        self._is_sqlite = self._url.get_backend_name() == "sqlite"

    def fetch(self, request: FetchRequest, cursor: Cursor) -> Page:
        try:
            return self._fetch(request, cursor)
        except DBAPIError as error:
            cause = hide(str(error.orig), [self._url.password or "", f"'{self._url.username}'"])[:300]
            is_temporary = is_transient(error)
        if is_temporary:
            raise unreachable(self._setup.address, cause)
        raise SupplierCode.SUPPLIER_REFUSES.refusal(host=self._setup.address, cause=cause)

    def close(self) -> None:
        if "_conn" in vars(self):
            self._conn.close()

    def _fetch(self, request: FetchRequest, cursor: Cursor) -> Page:
        # Taken before any row is read, so whatever changes during the run is after it.
        watermark = None if cursor or request.codes else self._watermark()
        since, _mark, digest = (request.since or "").partition("#")
        pages_by_key = cursor.keys() == {"key"} or (watermark is not None and watermark.partition("#")[2] != digest)
        main, size = self._parts[0].table, self._setup.page_size
        key = main.c[self._setup.key_column]
        following: Cursor | None = None
        if request.codes:
            # The database may take `7abc` for 7. SQLite may also keep 7 in a column without a type.
            numbers = [int(code) for code in request.codes if self._is_sqlite and code.isdecimal() and len(code) < 19]
            found = self._conn.execute(sa.select(main).where(key.in_([*request.codes, *numbers])))
            rows = [row for row in found if str(row._mapping[key.name]).casefold() in map(str.casefold, request.codes)]
        elif since and not pages_by_key:
            keys, following = ([], None) if "lapsed" in cursor else self._changed_keys(since, cursor)
            if following is None:
                lapsed, following = self._lapsed_keys(request, since, cursor.get("lapsed"), size - len(keys))
                keys += lapsed
            rows = fetch_in(self._conn, sa.select(main).order_by(key), key, keys)
        else:
            later = key > _parameter(cursor["key"]) if cursor else key.is_not(None)
            rows = list(self._conn.execute(sa.select(main).where(later).order_by(key).limit(size)))
            following = {"key": _json_value(rows[-1]._mapping[key.name])} if len(rows) == size else None
        body = orjson.dumps(self._records(rows), default=_json_value)
        return Page(body, len(rows), following, watermark)

    def _changed_keys(self, since: str, cursor: Cursor) -> tuple[list[Any], Cursor | None]:
        """Return the keys of a page of changed records, going through the tables one after another."""
        setup, main, keys = self._setup, self._parts[0], list[Any]()
        for index in range(cursor.get("table", 0), len(self._timestamped)):
            part = self._timestamped[index]
            time, key = part.table.c[setup.time_column], part.table.c[part.own_column]
            query = sa.select(time, key)
            if part.main_column != setup.key_column:
                key = main.table.c[setup.key_column]
                query = sa.select(time, key).join_from(
                    part.table, main.table, main.table.c[part.main_column] == part.table.c[part.own_column]
                )
            if cursor.get("table") == index:
                at, after = _parameter(cursor["time"]), _parameter(cursor["key"])
                query = query.where(time >= at, (time > at) | (key > after))
            else:
                query = query.where(time >= _parameter(_earlier(since, setup.overlap_seconds)))
            room = setup.page_size - len(keys)
            found = self._conn.execute(query.order_by(time, key).limit(room)).all()
            keys += [row[1] for row in found]
            if len(found) == room:
                return keys, {"table": index, "time": _json_value(found[-1][0]), "key": _json_value(found[-1][1])}
        return keys, None

    def _lapsed_keys(self, request: FetchRequest, since: str, after: Any, room: int) -> tuple[list[Any], Cursor | None]:
        """Return the keys after `after` whose price rows are gone, or have begun or ended since about `since`."""
        if (prices := self._prices) is None:
            return [], None
        main = self._parts[0].table
        key = main.c[self._setup.key_column]
        own_rows = sa.exists().where(prices.table.c[prices.own_column] == main.c[prices.main_column])
        # Two days cover a date's whole day, and the difference between the database's time zone and the site's.
        first, last = _day(since) - timedelta(days=2), self._now().date() + timedelta(days=1)
        dates = (prices.table.c[name] for name in self._validity_columns[:2] if name in prices.table.c)
        in_period = (day.between(_parameter(first.isoformat()), _parameter(last.isoformat())) for day in dates)
        query = sa.select(key, own_rows).where(~own_rows | own_rows.where(sa.or_(sa.false(), *in_period)))
        keys: list[Any] = []
        while True:
            later = key.is_not(None) if after is None else key > _parameter(after)
            found = self._conn.execute(query.where(later).order_by(key).limit(room)).all()
            known = request.known_unpriced([str(code) for code, has_rows in found if not has_rows])
            keys += [code for code, _has_rows in found if str(code) not in known]
            if len(found) < room:
                return keys, None
            after = _json_value(found[-1][0])
            if keys:
                return keys, {"lapsed": after}

    def _records(self, rows: Sequence[sa.Row[Any]]) -> list[dict[str, Any]]:
        records, now = [dict(row._mapping) for row in rows], self._now()
        for part in self._parts[1:]:
            wanted = {record[part.main_column] for record in records} - {None}
            found = fetch_in(self._conn, sa.select(part.table), part.table.c[part.own_column], wanted)
            by_key = defaultdict(list)
            for row in found:
                by_key[str(row._mapping[part.own_column])].append(dict(row._mapping))
            for record in records:
                own = by_key.get(str(record[part.main_column]), ())
                record[part.table.name] = validity.row_in_force(own, self._validity_columns, now)
        return records

    def _now(self) -> datetime:
        return clock.now().astimezone(self._zone).replace(tzinfo=None)

    @cached_property
    def _validity_columns(self) -> validity.Columns:
        end = dict(self._setup.mapping).get("price_valid_until", "").partition(".")[2] or "price_valid_to"
        return validity.Columns("price_valid_from", end, self._setup.time_column)

    def _watermark(self) -> str | None:
        """Return the time of the latest change, with a digest of the SKUs that have several price rows, if any do."""
        time = self._latest_change()
        if time is None or self._prices is None:
            return time
        key, count = self._prices.table.c[self._prices.own_column], sa.func.count()
        query = sa.select(key, count).group_by(key).having(count > 1).order_by(key)
        digest, has_several = hashlib.blake2b(digest_size=8), False
        for row in self._conn.execute(query.execution_options(yield_per=self._setup.page_size)):
            digest.update(repr(tuple(row)).encode())
            has_several = True
        return f"{time}#{digest.hexdigest()}" if has_several else time

    def _latest_change(self) -> str | None:
        """Return the latest change's time, capped at now, so that a row dated in the future hides no others."""
        newest = (sa.select(sa.func.max(part.table.c[self._setup.time_column])) for part in self._timestamped)
        times = [time for query in newest if (time := self._conn.scalar(query)) is not None]
        if not times:
            return None
        if all(isinstance(time, int | float) for time in times):
            return str(int(min(max(times), clock.now().timestamp() * units_per_second(max(times)))))
        now = self._conn.scalar(sa.text("SELECT CURRENT_TIMESTAMP"))
        try:
            return min(max(map(parse_time, times)), parse_time(now)).isoformat(" ")
        except ValueError:
            return None  # the column holds no times, so every run is a full one

    @cached_property
    def _prices(self) -> _JoinedTable | None:
        return next((part for part in self._parts[1:] if part.table.name == self._setup.price_table), None)

    @cached_property
    def _timestamped(self) -> list[_JoinedTable]:
        return [part for part in self._parts if self._setup.time_column in part.table.c]

    @cached_property
    def _parts(self) -> list[_JoinedTable]:
        """The tables to read, the main one first. Only the look-up table may be absent or lack the time column."""
        setup, key = self._setup, self._setup.key_column
        names = [setup.table, *setup.detail_tables.replace(",", " ").split()]
        parts = [_JoinedTable(self._table(name, key, setup.time_column), key, key) for name in names]
        shared = setup.lookup_column
        if setup.lookup_table and shared in parts[0].table.c and sa.inspect(self._conn).has_table(setup.lookup_table):
            table = self._table(setup.lookup_table)
            own = shared if shared in table.c else "id"
            parts.append(_JoinedTable(table if own in table.c else self._table(table.name, shared), own, shared))
        return parts

    def _table(self, name: str, *needed: str) -> sa.TableClause:
        """Reflect a table's column names. The columns have no types, so values pass as the driver has them."""
        try:
            columns = self._conn.execute(sa.select(sa.text("*")).select_from(sa.table(name)).limit(0)).keys()
        except DBAPIError as error:
            if is_transient(error) or sa.inspect(self._conn).has_table(name):
                raise
            raise SupplierCode.SUPPLIER_TABLE_MISSING.refusal("table", name=name) from None
        for column in needed:
            if column not in columns:
                raise SupplierCode.SUPPLIER_TABLE_MISSING.refusal("table", name=f"{name}.{column}")
        return sa.table(name, *map(sa.column, columns))

    @cached_property
    def _conn(self) -> sa.Connection:
        """A read-only connection in autocommit mode, so that no transaction outlasts a statement."""
        seconds = self._setup.seconds
        options: dict[str, Any] = {"poolclass": sa.NullPool, "isolation_level": "AUTOCOMMIT"}
        if self._is_sqlite:
            uri = Path(self._url.database or "").as_uri() + "?mode=ro"
            options["creator"] = lambda: sqlite3.connect(uri, uri=True, timeout=seconds)
            return sa.create_engine("sqlite://", **options).connect()
        limits = dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), seconds)
        session = {"charset": "utf8mb4", "init_command": "SET SESSION TRANSACTION READ ONLY", "local_infile": False}
        try:
            return sa.create_engine(self._url, connect_args=limits | session, **options).connect()
        except (TypeError, ValueError, OSError):
            raise invalid("credential", _("The database driver cannot use the options in the URL.")) from None


def _parameter(value: Any) -> sa.BindParameter[Any]:
    return sa.literal(value, sa.types.NullType())


def _json_value(value: Any) -> Any:
    """Convert a database value to a JSON value that the database compares as equal to it."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, int | float | str) else str(value)


def units_per_second(epoch: float) -> int:
    """Return the units per second of a Unix time, which may count seconds or milliseconds."""
    return 1000 if epoch > 1e11 else 1


def _day(watermark: str) -> date:
    if watermark.isdecimal():
        return datetime.fromtimestamp(int(watermark) / units_per_second(int(watermark)), UTC).date()
    return parse_time(watermark).date()


def _earlier(watermark: str, seconds: int) -> int | str:
    if watermark.isdecimal():
        return int(watermark) - seconds * units_per_second(int(watermark))
    # SQLite compares texts. With a space and no fraction, this comes before every spelling of the same time.
    return (parse_time(watermark) - timedelta(seconds=seconds)).isoformat(" ", "seconds")
