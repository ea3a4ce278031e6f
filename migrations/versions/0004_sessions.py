"""A row for each console session, so that signing out ends it on the server."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "user_session",
        sa.Column("token_hash", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("user_id", columns.Id, nullable=False),
        sa.Column("session_key", sa.String(length=32), nullable=False),
        sa.Column("created_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash"),
        if_not_exists=True,
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
    )
