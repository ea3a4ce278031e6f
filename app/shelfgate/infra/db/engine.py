"""Connections and transactions."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import DBAPIError, IntegrityError

from shelfgate.infra import file_modes
from shelfgate.infra.settings import Settings

T = TypeVar("T")
P = ParamSpec("P")

_SQLITE_WAIT_SECONDS = 60
_SQLITE_PRAGMAS = ("foreign_keys=ON", "cache_size=-16000", "wal_autocheckpoint=8000", "journal_size_limit=67108864")
# Deadlock, lock wait, the ways in which a server is away or has dropped the connection, and its words for a full disk.
_MYSQL_TRANSIENT = {1205, 1213} | {1040, 1053, 1927, 2002, 2003, 2006, 2013, 4031} | {3, 1021, 1030, 1114}
_MYSQL_DUPLICATE = 1062
_RETRIES = 6


class Database:
    def __init__(self, settings: Settings) -> None:
        default = URL.create("sqlite", database=str(settings.home.resolve() / "shelfgate.db"))
        url = make_url(settings.database_url or default)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite(url) if self.is_sqlite else _mysql(url, settings.lease_seconds)

    def read(self) -> AbstractContextManager[Connection]:
        """Open a connection on which each statement sees whatever is committed by then."""
        return self.engine.connect()

    def fetch(self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `query` with a connection that is given back at once. It must have its rows by then: no generator."""
        with self.read() as conn:
            return query(conn, *args, **kwargs)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """One unchanging view of all tables, for as long as an export or a verification takes."""
        with self.engine.connect() as conn:
            if self.is_sqlite:
                conn.exec_driver_sql("BEGIN")
                yield conn
                return
            try:
                conn.exec_driver_sql("SET SESSION wait_timeout = 28800, net_write_timeout = 3600")
                conn.exec_driver_sql("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                conn.exec_driver_sql("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
                yield conn
            finally:
                conn.invalidate()  # its session settings must not return to the pool

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction. Do no outside I/O in it: on SQLite it shuts out every other writer."""
        with self.engine.begin() as conn:
            if self.is_sqlite:
                _queue_to_write(conn)
            yield conn

    def transact(self, work: Callable[Concatenate[Connection, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`work` in a transaction, begun again if it loses a deadlock or a race for a key."""

        def attempt() -> T:
            with self.write() as conn:
                return work(conn, *args, **kwargs)

        return retrying(attempt)

    def after_fork(self) -> None:
        """Forget the parent's connections without closing them."""
        self.engine.dispose(close=False)


def retrying(work: Callable[[], T]) -> T:
    for attempt in range(_RETRIES):
        try:
            return work()
        except DBAPIError as error:
            if not (is_transient(error) or is_duplicate_key(error)):
                raise
            time.sleep(random.uniform(0.01, 0.03 * 2**attempt))
    return work()


def is_transient(error: BaseException) -> bool:
    """True if the fault lies with the moment and not with the data."""
    if isinstance(error, Timeout):
        return True
    if not isinstance(error, DBAPIError):
        return False
    return (
        error.connection_invalidated
        or mysql_error_number(error) in _MYSQL_TRANSIENT
        or _sqlite_name(error).startswith(("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR"))
    )


def is_duplicate_key(error: DBAPIError) -> bool:
    return isinstance(error, IntegrityError) and (
        mysql_error_number(error) == _MYSQL_DUPLICATE or "UNIQUE constraint" in str(error.orig)
    )


def _sqlite_name(error: DBAPIError) -> str:
    return getattr(error.orig, "sqlite_errorname", "")


def mysql_error_number(error: DBAPIError) -> object:
    return next(iter(getattr(error.orig, "args", ())), None)


def _queue_to_write(conn: Connection) -> None:
    """SQLite's own waiting is unfair: back-to-back batches starve a small write. Whoever waits holds a turnstile, so
    the next batch has to queue behind them. It also sleeps up to 100 ms at a time, while the lock may be lying free.
    """
    driver: Any = conn.connection.driver_connection
    with FileLock(f"{conn.engine.url.database}.turnstile").acquire(timeout=_SQLITE_WAIT_SECONDS, poll_interval=0.003):
        deadline = time.monotonic() + _SQLITE_WAIT_SECONDS
        driver.execute("PRAGMA busy_timeout = 8")  # sleeps of 1, 2 and 5 ms
        try:
            while not driver.in_transaction:
                try:
                    conn.exec_driver_sql("BEGIN IMMEDIATE")
                except DBAPIError as error:
                    if not _sqlite_name(error).startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                        raise
        finally:
            driver.execute(f"PRAGMA busy_timeout = {_SQLITE_WAIT_SECONDS * 1000}")


def _sqlite(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": _SQLITE_WAIT_SECONDS}, max_overflow=40)
    event.listen(engine, "do_connect", lambda *_: _keep_private(Path(url.database or "")))
    # Roll back after an interrupt. SQLAlchemy would close the connection, which keeps its lock while a cursor is open.
    event.listen(engine, "handle_error", lambda context: setattr(context, "is_disconnect", False))

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        connection.isolation_level = None  # the driver's own BEGIN comes too late; `write` issues it
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _keep_private(database: Path) -> None:
    """Create SQLite's file and our lock files for their owner alone, or close them to others.

    SQLite gives a new -wal or -shm file the permissions of the database.
    """
    with suppress(OSError):  # connecting reports what is wrong with the place
        for suffix in ("", ".turnstile", ".migration"):
            # An existing database must not be opened here: closing it would release this process's locks on it.
            with suppress(FileExistsError):
                file_modes.create_file(Path(f"{database}{suffix}")).close()
        for suffix in ("", ".turnstile", ".migration", "-wal", "-shm"):
            file_modes.close_to_others(Path(f"{database.resolve()}{suffix}"))


def _mysql(url: URL, lease_seconds: float) -> Engine:
    # The server must drop a frozen worker's open transaction before its lease passes to another worker,
    # who would otherwise wait on its locks.
    idle = max(5, int(lease_seconds * 0.75))
    session = (
        f"SET SESSION wait_timeout = {idle}, net_write_timeout = {idle}, time_zone = '+00:00', "
        "sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,ONLY_FULL_GROUP_BY'"
        # A hash join with a table of a few rows loses an index's order, and one page then sorts a million rows.
        # Each server runs only its own comment.
        " /*!80020 , optimizer_switch = 'block_nested_loop=off' */ /*M! , join_cache_level = 0 */"
    )
    return create_engine(
        # This dialect knows MariaDB too. The one named after it would ignore the tables' character set and collation.
        url.set(drivername="mysql+pymysql").update_query_dict({"charset": "utf8mb4", "binary_prefix": "true"}),
        isolation_level="READ COMMITTED",
        pool_pre_ping=True,
        max_overflow=40,
        connect_args={"init_command": session},
    )
