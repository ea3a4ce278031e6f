"""The live table of a SKU's further sales."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0009"
down_revision = "0008"

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}


def upgrade() -> None:
    op.create_table(
        "product_sale_tab",
        sa.Column("sku_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("name", sa.String(32), autoincrement=False, nullable=False),
        sa.Column("spu_id", columns.Id, nullable=False),
        sa.Column("price", columns.Amount(), nullable=False),
        sa.Column("starts_at", columns.Time()),
        sa.Column("ends_at", columns.Time()),
        sa.Column("task_id", columns.Id),
        sa.ForeignKeyConstraint(["sku_id"], ["product_sku_tab.id"], name="fk_product_sale_tab_sku_id"),
        sa.PrimaryKeyConstraint("sku_id", "name"),
        **MYSQL,
    )
    op.create_index("ix_product_sale_tab_task_id_spu_id", "product_sale_tab", ["task_id", "spu_id"])
