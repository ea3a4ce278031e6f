"""The record of console forms that were sent, several old secrets for an endpoint, and removed suppliers."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0011"
down_revision = "0010"

ENDPOINT = sa.table(
    "webhook_endpoint",
    sa.column("id"),
    sa.column("old_secret", sa.LargeBinary),
    sa.column("old_secret_until", columns.Time()),
    sa.column("old_secrets", columns.Packed()),
)


def upgrade() -> None:
    op.create_table(
        "form_submission",
        sa.Column("form_key", sa.String(length=64), autoincrement=False, nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("owner", sa.String(length=32), nullable=False),
        sa.Column("response", columns.LongBytes),
        sa.Column("updated_at", columns.Time(), nullable=False),
        sa.PrimaryKeyConstraint("form_key"),
        mysql_engine="InnoDB",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_bin",
    )
    op.create_index("ix_form_submission_updated_at", "form_submission", ["updated_at"])
    op.add_column("supplier_sync_task", sa.Column("removed_at", columns.Time()))
    op.add_column("webhook_endpoint", sa.Column("old_secrets", columns.Packed()))
    conn = op.get_bind()
    present = {column["name"] for column in sa.inspect(conn).get_columns("webhook_endpoint")}
    if "old_secret" in present:
        for row in conn.execute(sa.select(ENDPOINT).where(ENDPOINT.c.old_secret_until.is_not(None))).all():
            kept = [{"sealed": row.old_secret.hex(), "until": row.old_secret_until.isoformat()}]
            conn.execute(ENDPOINT.update().where(ENDPOINT.c.id == row.id).values(old_secrets=kept))
    for name in ("old_secret", "old_secret_until"):
        if name in present:
            op.drop_column("webhook_endpoint", name)
