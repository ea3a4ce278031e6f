"""The links from failed rows to their corrections, and the edited cells of uploaded exports."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0013"
down_revision = "0012"

MYSQL = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}


def upgrade() -> None:
    op.create_table(
        "row_correction",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("correction_task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("correction_item_no", sa.Integer(), nullable=False),
        sa.Column("sheet_id", sa.String(32), nullable=True),
        sa.PrimaryKeyConstraint("task_id", "item_no", "correction_task_id"),
        **MYSQL,
    )
    op.create_table(
        "sheet_edit",
        sa.Column("task_id", columns.Id, autoincrement=False, nullable=False),
        sa.Column("item_no", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sheet_id", sa.String(32), nullable=False),
        sa.Column("product_key", columns.Key(), nullable=False),
        sa.Column("cells", columns.Packed(), nullable=False),
        sa.PrimaryKeyConstraint("task_id", "item_no"),
        **MYSQL,
    )
    op.create_index("ix_sheet_edit_sheet_id_product_key", "sheet_edit", ["sheet_id", "product_key"])
