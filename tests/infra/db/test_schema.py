from types import NoneType
from typing import Any, get_args, get_type_hints

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from shelfgate.errors import Refusal
from shelfgate.infra.db import rows, tables
from shelfgate.infra.db.migrate import upgrade
from shelfgate.infra.db.tables import metadata
from shelfgate.stock.ledger import SlotBalance


def test_the_migrations_give_the_tables_that_the_code_declares(site):
    with site.db.read() as conn:
        assert compare_metadata(MigrationContext.configure(conn), metadata) == []


@pytest.mark.only("sqlite")
def test_a_database_newer_than_the_program_is_refused(site):
    with site.db.write() as conn:
        conn.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Refusal, match="DATABASE_TOO_NEW"):
        upgrade(site.db)


ROW_TYPES = {
    rows.TaskRow: tables.task,
    rows.ItemRow: tables.item,
    rows.ChangeRequestRow: tables.change_request,
    rows.MerchantRow: tables.merchant,
    rows.UserRow: tables.user,
    rows.SupplierRow: tables.supplier,
    rows.SupplierRunRow: tables.sync_batch,
    rows.EndpointRow: tables.webhook_endpoint,
    rows.MessageRow: tables.webhook_message,
    rows.OutboxEventRow: tables.outbox_event,
    rows.ArtifactRow: tables.jsonld_artifact,
    rows.ReleaseRow: tables.jsonld_release,
    rows.InspectionRunRow: tables.inspection_run,
    rows.AlertRow: tables.alert,
    rows.DeadLetterRow: tables.dead_letter,
    SlotBalance: tables.stock_balance,
    rows.StockCommandRow: tables.stock_command,
    rows.UploadRow: tables.upload,
}


@pytest.mark.parametrize("row_type", ROW_TYPES)
def test_a_row_type_has_its_tables_columns(row_type):
    hints, columns = get_type_hints(row_type), ROW_TYPES[row_type].c
    assert hints.keys() == set(columns.keys())
    typed = [name for name, hint in hints.items() if hint is not Any]
    assert [name for name in typed if (NoneType in get_args(hints[name])) != columns[name].nullable] == []
