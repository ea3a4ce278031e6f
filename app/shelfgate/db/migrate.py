"""Brings a database to the newest revision, once, however many processes start together."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from filelock import FileLock
from sqlalchemy import Connection, inspect

from shelfgate.db.engine import Database
from shelfgate.errors import ActionCode
from shelfgate.resources import MIGRATIONS


@cache
def revisions() -> list[str]:
    """Revisions are numbered like their files, so an up-to-date start need not load Alembic."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def upgrade(db: Database, target: str | None = None) -> None:
    target = target or revisions()[-1]
    with db.read() as conn:
        if revision_of(conn) == target:
            return
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _alone(db) as conn:
        config.attributes["connection"] = conn
        command.upgrade(config, target)


def revision_of(conn: Connection) -> str | None:
    if not inspect(conn).has_table("alembic_version"):
        return None
    revision: str | None = conn.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is not None and revision not in revisions():
        raise ActionCode.DATABASE_TOO_NEW.refusal(revision=revision)
    return revision


@contextmanager
def _alone(db: Database) -> Iterator[Connection]:
    if db.is_sqlite:
        with FileLock(f"{db.engine.url.database}.migration"):
            with db.read() as conn:
                conn.exec_driver_sql("PRAGMA journal_mode = WAL")
            with db.write() as conn:
                yield conn
        return
    with db.read() as conn:
        try:
            conn.exec_driver_sql("SELECT GET_LOCK(MD5(CONCAT('shelfgate:', DATABASE())), 3600)")
            yield conn
            conn.commit()
        finally:
            conn.invalidate()  # ending the session releases the lock
