"""Tables in someone else's database, read by watermark.

A record is a row of the main table, with the row in force of each other table under that table's name. A full run pages
by key. An incremental one pages each table by (time, key), so that a page may end amid rows of one time, and it starts
an overlap before the watermark, so that it finds what a slow transaction committed late. Then it looks for the prices
that no timestamp tells of: those that have begun or ended by the clock, or were deleted.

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
from shelfgate.sources.suppliers.connectors.source import Ask, Cursor, Page, Setback, Source, hide
from shelfgate.sources.suppliers.setup import Setup, invalid


def checked_url(text: str) -> tuple[str, str]:
    """The URL as it is used, and as it may be shown."""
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
class _Part:
    """A table whose rows belong to the main table's by `main_column` = `own_column`."""

    table: sa.TableClause
    own_column: str
    main_column: str


class Tables(Source):
    def __init__(self, setup: Setup, url: str, zone: tzinfo = UTC) -> None:
        self._setup, self._url, self._zone = setup, sa.make_url(url), zone
        self._is_sqlite = self._url.get_backend_name() == "sqlite"

    def fetch(self, ask: Ask, cursor: Cursor) -> Page:
        try:
            return self._fetch(ask, cursor)
        except DBAPIError as error:
            cause = hide(str(error.orig), [self._url.password or "", f"'{self._url.username}'"])[:300]
            may_pass = is_transient(error)
        if may_pass:
            raise Setback(SupplierCode.SUPPLIER_UNREACHABLE.error(host=self._setup.address, cause=cause))
        raise SupplierCode.SUPPLIER_REFUSES.refusal(host=self._setup.address, cause=cause)

    def close(self) -> None:
        if "_conn" in vars(self):
            self._conn.close()

    def _fetch(self, ask: Ask, cursor: Cursor) -> Page:
        # Taken before any row is read, so whatever changes during the run is after it.
        watermark = None if cursor or ask.codes else self._watermark()
        since, _mark, digest = (ask.since or "").partition("#")
        pages_by_key = cursor.keys() == {"key"} or (watermark is not None and watermark.partition("#")[2] != digest)
        main, size = self._parts[0].table, self._setup.page_size
        key = main.c[self._setup.key_column]
        following: Cursor | None = None
        if ask.codes:
            # The database may take `7abc` for 7. SQLite may also keep 7 in a column without a type.
            numbers = [int(code) for code in ask.codes if self._is_sqlite and code.isdecimal() and len(code) < 19]
            found = self._conn.execute(sa.select(main).where(key.in_([*ask.codes, *numbers])))
            rows = [row for row in found if str(row._mapping[key.name]).casefold() in map(str.casefold, ask.codes)]
        elif since and not pages_by_key:
            keys, following = ([], None) if "lapsed" in cursor else self._changed(since, cursor)
            if following is None:
                lapsed, following = self._lapsed(ask, since, cursor.get("lapsed"), size - len(keys))
                keys += lapsed
            rows = fetch_in(self._conn, sa.select(main).order_by(key), key, keys)
        else:
            later = key > _bound(cursor["key"]) if cursor else key.is_not(None)
            rows = list(self._conn.execute(sa.select(main).where(later).order_by(key).limit(size)))
            following = {"key": _plain(rows[-1]._mapping[key.name])} if len(rows) == size else None
        body = orjson.dumps(self._records(rows), default=_plain)
        return Page(body, len(rows), following, watermark)

    def _changed(self, since: str, cursor: Cursor) -> tuple[list[Any], Cursor | None]:
        """The keys of a page of changed records. The tables take their turns."""
        setup, main, keys = self._setup, self._parts[0], list[Any]()
        for index in range(cursor.get("table", 0), len(self._timed)):
            part = self._timed[index]
            time, key = part.table.c[setup.time_column], part.table.c[part.own_column]
            query = sa.select(time, key)
            if part.main_column != setup.key_column:
                key = main.table.c[setup.key_column]
                query = sa.select(time, key).join_from(
                    part.table, main.table, main.table.c[part.main_column] == part.table.c[part.own_column]
                )
            if cursor.get("table") == index:
                at, after = _bound(cursor["time"]), _bound(cursor["key"])
                query = query.where(time >= at, (time > at) | (key > after))
            else:
                query = query.where(time >= _bound(_earlier(since, setup.overlap_seconds)))
            room = setup.page_size - len(keys)
            found = self._conn.execute(query.order_by(time, key).limit(room)).all()
            keys += [row[1] for row in found]
            if len(found) == room:
                return keys, {"table": index, "time": _plain(found[-1][0]), "key": _plain(found[-1][1])}
        return keys, None

    def _lapsed(self, ask: Ask, since: str, after: Any, room: int) -> tuple[list[Any], Cursor | None]:
        """The keys after `after` whose price rows are gone, or have begun or ended around the watermark or since."""
        if (prices := self._prices) is None:
            return [], None
        main = self._parts[0].table
        key = main.c[self._setup.key_column]
        own_rows = sa.exists().where(prices.table.c[prices.own_column] == main.c[prices.main_column])
        # Two days cover a date's whole day, and the difference between the database's time zone and the site's.
        first, last = _day(since) - timedelta(days=2), self._now().date() + timedelta(days=1)
        dates = (prices.table.c[name] for name in self._dating[:2] if name in prices.table.c)
        in_period = (day.between(_bound(first.isoformat()), _bound(last.isoformat())) for day in dates)
        query = sa.select(key, own_rows).where(~own_rows | own_rows.where(sa.or_(sa.false(), *in_period)))
        keys: list[Any] = []
        while True:
            later = key.is_not(None) if after is None else key > _bound(after)
            found = self._conn.execute(query.where(later).order_by(key).limit(room)).all()
            known = ask.known_unpriced([str(code) for code, has_rows in found if not has_rows])
            keys += [code for code, _has_rows in found if str(code) not in known]
            if len(found) < room:
                return keys, None
            after = _plain(found[-1][0])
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
                record[part.table.name] = validity.row_in_force(own, self._dating, now)
        return records

    def _now(self) -> datetime:
        return clock.now().astimezone(self._zone).replace(tzinfo=None)

    @cached_property
    def _dating(self) -> validity.Columns:
        end = dict(self._setup.mapping).get("price_valid_until", "").partition(".")[2] or "price_valid_to"
        return validity.Columns("price_valid_from", end, self._setup.time_column)

    def _watermark(self) -> str | None:
        """The time of the latest change, and the digest of the SKUs with several price rows if there are any."""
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
        """Never later than the database's clock: one row dated in the future must not hide all others until then."""
        newest = (sa.select(sa.func.max(part.table.c[self._setup.time_column])) for part in self._timed)
        times = [time for query in newest if (time := self._conn.scalar(query)) is not None]
        if not times:
            return None
        if all(isinstance(time, int | float) for time in times):
            return str(int(min(max(times), clock.now().timestamp() * _per_second(max(times)))))
        now = self._conn.scalar(sa.text("SELECT CURRENT_TIMESTAMP"))
        try:
            return min(max(map(_moment, times)), _moment(now)).isoformat(" ")
        except ValueError:
            return None  # these are no times, so every run is a full one

    @cached_property
    def _prices(self) -> _Part | None:
        return next((part for part in self._parts[1:] if part.table.name == self._setup.price_table), None)

    @cached_property
    def _timed(self) -> list[_Part]:
        return [part for part in self._parts if self._setup.time_column in part.table.c]

    @cached_property
    def _parts(self) -> list[_Part]:
        """The main table first. Only the look-up table may be absent, or lack the time column."""
        setup, key = self._setup, self._setup.key_column
        names = [setup.table, *setup.detail_tables.replace(",", " ").split()]
        parts = [_Part(self._table(name, key, setup.time_column), key, key) for name in names]
        shared = setup.lookup_column
        if setup.lookup_table and shared in parts[0].table.c and sa.inspect(self._conn).has_table(setup.lookup_table):
            table = self._table(setup.lookup_table)
            own = shared if shared in table.c else "id"
            parts.append(_Part(table if own in table.c else self._table(table.name, shared), own, shared))
        return parts

    def _table(self, name: str, *needed: str) -> sa.TableClause:
        """Its columns have no types, so values come and go as the driver has them."""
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
        """Read-only, and with no transaction that outlasts a statement."""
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


def _bound(value: Any) -> sa.BindParameter[Any]:
    return sa.literal(value, sa.types.NullType())


def _plain(value: Any) -> Any:
    """A JSON value that the database takes for the same."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, int | float | str) else str(value)


def _moment(value: Any) -> datetime:
    return datetime.fromisoformat(str(value)).replace(tzinfo=None)


def _per_second(epoch: float) -> int:
    """A time kept as a number counts seconds or milliseconds."""
    return 1000 if epoch > 1e11 else 1


def _day(watermark: str) -> date:
    if watermark.isdecimal():
        return datetime.fromtimestamp(int(watermark) / _per_second(int(watermark)), UTC).date()
    return _moment(watermark).date()


def _earlier(watermark: str, seconds: int) -> int | str:
    if watermark.isdecimal():
        return int(watermark) - seconds * _per_second(int(watermark))
    # SQLite compares texts. With a space and no fraction, this comes before every spelling of the same time.
    return (_moment(watermark) - timedelta(seconds=seconds)).isoformat(" ", "seconds")
