import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from shelfgate.errors import Refusal
from shelfgate.infra.db.migrate import upgrade
from shelfgate.infra.db.tables import metadata


def test_the_migrations_give_the_tables_that_the_code_declares(site):
    with site.db.read() as conn:
        assert compare_metadata(MigrationContext.configure(conn), metadata) == []


@pytest.mark.only("sqlite")
def test_a_database_newer_than_the_program_is_refused(site):
    with site.db.write() as conn:
        conn.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Refusal, match="DATABASE_TOO_NEW"):
        upgrade(site.db)
