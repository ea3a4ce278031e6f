"""Indexes for long queues and logs, and on MySQL compressed pages for the tables that grow with the catalog.

MySQL commits each statement, so every step bears being run again after an interruption.
"""

import logging

import sqlalchemy as sa
from alembic import op
from sqlalchemy.exc import DBAPIError

revision = "0003"
down_revision = "0002"

log = logging.getLogger("shelfgate.migrations")

COMPRESSED = (
    "product_supply_task_item",
    "product_change_request",
    "product_spu_tab",
    "product_sku_tab",
    "product_offer_tab",
    "product_publish_snapshot",
    "product_change_log",
    "stock_ledger",
    "jsonld_artifact",
    "jsonld_product",
    "jsonld_price",
    "quality_score",
)
# An option that the engine or this build of it lacks, and MariaDB 10.6.0 to 10.6.5, which will not write such tables.
CANNOT_COMPRESS = {1031, 1235, 1478, 4047}
QUEUE = ("merchant_id", "group_key", "price_move", "risk_score", "queued_at", "queue_position")


def upgrade() -> None:
    if op.get_bind().dialect.name != "sqlite":
        _compress()
    _index("product_change_request", "ix_change_queue", "status", "task_id", "item_no", *QUEUE)
    if _has_index("product_change_request", replaced := "ix_product_change_request_status_task_id_item_no"):
        op.drop_index(replaced, "product_change_request")
    _index("product_change_log", "ix_change_log_author", "author", "task_id")
    _index("product_change_log", "ix_change_log_approver", "approver", "task_id", sqlite_where="approver IS NOT NULL")
    _index("product_supply_dead_letter", "ix_product_supply_dead_letter_created_at", "created_at")


def _compress() -> None:
    conn = op.get_bind()
    formats = "SELECT table_name, row_format FROM information_schema.tables WHERE table_schema = DATABASE()"
    done = {name for name, row_format in conn.exec_driver_sql(formats) if row_format == "Compressed"}
    for table in (name for name in COMPRESSED if name not in done):
        try:
            conn.exec_driver_sql(f"ALTER TABLE {table} ROW_FORMAT=COMPRESSED KEY_BLOCK_SIZE=8")
        except DBAPIError as error:
            if next(iter(getattr(error.orig, "args", ())), None) not in CANNOT_COMPRESS:
                raise
            log.warning("This server does not compress tables, so they take more room: %s", error.orig)
            return


def _has_index(table: str, name: str) -> bool:
    return any(index["name"] == name for index in sa.inspect(op.get_bind()).get_indexes(table))


def _index(table: str, name: str, *columns: str, sqlite_where: str | None = None) -> None:
    if not _has_index(table, name):
        op.create_index(name, table, list(columns), sqlite_where=sa.text(sqlite_where) if sqlite_where else None)
