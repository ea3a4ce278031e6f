"""Migrations on MySQL and MariaDB, which commit each change of a table and may default to an old row format."""

import re
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from alembic.ddl import impl
from alembic.ddl.mysql import MySQLImpl

from shelfgate.errors import Refusal
from shelfgate.infra.db import mysql_ddl, tables  # noqa: F401 (registered before a test replaces it)
from shelfgate.infra.db.migrate import revision_of, revisions, upgrade
from shelfgate.infra.settings import Settings
from shelfgate.infra.site import open_site, unmigrated_site
from tests.faults.cluster import MysqlServer
from tests.support.production import mariadb_server
from tests.support.shop import Shop

mysql_only = pytest.mark.only("mysql")


class Interrupted(Exception):
    pass


@contextmanager
def mysql_server(folder):
    server = MysqlServer(folder)
    server.start()
    try:
        yield server.url
    finally:
        server.kill()


def definitions(db):
    with db.read() as conn:
        names = sa.inspect(conn).get_table_names()
        shown = {name: conn.exec_driver_sql(f"SHOW CREATE TABLE `{name}`").one()[1] for name in names}
    return {name: re.sub(r" AUTO_INCREMENT=[0-9]+", "", text) for name, text in shown.items()}


@pytest.mark.slow
@pytest.mark.parametrize("server", [mysql_server, mariadb_server])
def test_a_server_whose_default_row_format_is_compact_takes_a_new_site_and_a_half_made_one(
    server, tmp_path, monkeypatch
):
    with server(tmp_path) as url:
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as conn:
            conn.exec_driver_sql("SET GLOBAL innodb_default_row_format = compact")
            for name in ("new", "half_made"):
                conn.exec_driver_sql(f"CREATE DATABASE {name}")
        new, half_made = (
            Settings(home=tmp_path / name, database_url=str(sa.make_url(url).set(database=name)))
            for name in ("new", "half_made")
        )
        with monkeypatch.context() as patch:
            patch.setitem(impl._impls, "mysql", MySQLImpl)  # as the first releases migrated
            for number in ("1709|1071", "1050"):
                with pytest.raises(Refusal) as refused:
                    open_site(half_made)
                assert re.search(number, refused.value.problem.message)
        sites = [open_site(new), open_site(half_made)]
        for site in sites:
            shop = Shop(site)
            assert shop.upload(f"sku,title,price,brand\n{'𠀀' * 255},Mug,5,Oka\n").counts == {"published": 1}
            shop.work()
        made, finished = (definitions(site.db) for site in sites)
        assert made == finished and set(made) >= set(tables.metadata.tables)


@pytest.mark.slow
@mysql_only
def test_migrations_that_are_interrupted_again_and_again_make_the_same_tables_and_rows(empty, site):
    db, seen = unmigrated_site(empty).db, set()

    @sa.event.listens_for(db.engine, "after_cursor_execute")
    def interrupt(conn, cursor, statement, parameters, context, many):
        """After some of the first migration's many steps, and after each write of the others."""
        if statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE") and statement not in seen:
            seen.add(statement)
            if len(seen) % 50 == 0 or any(done.startswith("INSERT INTO alembic_version") for done in seen):
                raise Interrupted

    tries = 0
    while tries := tries + 1:
        try:
            upgrade(db)
            break
        except Interrupted:
            pass
    assert tries > 20 and definitions(db) == definitions(site.db)
    with db.read() as conn, site.db.read() as at_once:
        assert revision_of(conn) == revisions()[-1]
        for table in tables.metadata.sorted_tables:
            count = sa.select(sa.func.count()).select_from(table)
            assert conn.scalar(count) == at_once.scalar(count), table.name
    db.engine.dispose()


@mysql_only
def test_another_programs_table_is_not_taken_for_a_finished_step(empty):
    db = unmigrated_site(empty).db
    db.transact(lambda conn: conn.exec_driver_sql("CREATE TABLE brand (id INT PRIMARY KEY, name TEXT)"))
    with pytest.raises(Refusal, match="TABLE_NAME_TAKEN"):
        upgrade(db)
    db.engine.dispose()
