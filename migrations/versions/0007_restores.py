"""The record of restores, pools that wait after one, and 64 bits for the numbers that skip ahead at one."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0007"
down_revision = "0006"

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
WIDENED = {
    "category_template": ["version"],
    "jsonld_artifact": ["version"],
    "jsonld_price": ["version"],
    "jsonld_product": ["version"],
    "product_change_log": ["version"],
    "product_change_request": ["base_version", "published_version"],
    "product_field_override": ["version"],
    "product_outbox_event": ["version"],
    "product_publish_snapshot": ["version"],
    "product_spu_tab": ["version"],
    "product_supply_draft": ["base_version"],
    "search_posting": ["block"],
}


def upgrade() -> None:
    op.create_table(
        "site_restore",
        sa.Column("id_floor", columns.Id, autoincrement=False, nullable=False),
        sa.Column("last_position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id_floor"),
        **MYSQL,
    )
    op.create_table(
        "stock_pool_hold",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("backup_made_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("sku_id"),
        **MYSQL,
    )
    if op.get_bind().dialect.name == "sqlite":  # whose integers have 64 bits already
        return
    for table, names in WIDENED.items():
        for column in sa.inspect(op.get_bind()).get_columns(table):
            if column["name"] in names and not isinstance(column["type"], sa.BigInteger):
                op.alter_column(table, column["name"], type_=sa.BigInteger(), existing_nullable=column["nullable"])
