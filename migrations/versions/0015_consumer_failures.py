"""Every consumer's back-off in its own row, and a link from a dead letter to the consumer whose failure lasts."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0015"
down_revision = "0014"

LETTER = "product_supply_dead_letter"
BACK_OFF = ("failures", "retry_at", "retry_was_asked")
# A stall's dead letter had its consumer's job singleton as `product_key`.
STALLS = "merchant_id IS NULL AND error_stage IN ('OUTBOX', 'INDEX', 'CACHE')"
SINGLETONS = {"search": "search_index", "cache": "product_cache", "jsonld": "jsonld"}


def upgrade() -> None:
    op.add_column("outbox_consumer", sa.Column("failures", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("outbox_consumer", sa.Column("last_error", sa.Text()))
    op.add_column("outbox_consumer", sa.Column("retry_at", columns.Time()))
    op.add_column("outbox_consumer", sa.Column("retry_was_asked", sa.Boolean()))
    op.add_column(LETTER, sa.Column("consumer", sa.String(64)))
    op.create_index("ix_dead_letter_consumer", LETTER, ["consumer", "status"])
    conn = op.get_bind()
    _move_back_off(conn)
    _link_stalls(conn)
    _link_jsonld_products()
    for table in ("job", "schedule"):  # the runner reports stalls itself
        op.execute(f"DELETE FROM {table} WHERE kind = 'find_stalls'")


def _move_back_off(conn: sa.Connection) -> None:
    if "failures" in {column["name"] for column in sa.inspect(conn).get_columns("webhook_endpoint")}:
        endpoint = "FROM webhook_endpoint e WHERE e.consumer = outbox_consumer.name"
        copies = ", ".join(f"{name} = (SELECT e.{name} {endpoint})" for name in BACK_OFF)
        op.execute(f"UPDATE outbox_consumer SET {copies} WHERE EXISTS (SELECT 1 {endpoint})")
    for name in BACK_OFF:  # `failures` first, so that a resumed migration does not copy again
        op.drop_column("webhook_endpoint", name)


def _link_stalls(conn: sa.Connection) -> None:
    """Link each consumer to its latest stall, if that is open, or was closed by hand while an endpoint fails."""
    failures = {row[0]: row[1] for row in conn.execute(sa.text("SELECT name, failures FROM outbox_consumer"))}
    latest = sa.text(f"SELECT id, resolved_at FROM {LETTER} WHERE {STALLS} AND product_key = :key ORDER BY id DESC")
    latest = latest.bindparams(sa.bindparam("key", type_=columns.Key()))
    for name in {*failures, *SINGLETONS}:
        row = conn.execute(latest, {"key": SINGLETONS.get(name, name)}).first()
        if row is None or (row.resolved_at is not None and failures.get(name, 0) < 5):
            continue
        values = {"name": name, "id": row.id}
        conn.execute(sa.text(f"UPDATE {LETTER} SET consumer = :name WHERE id = :id"), values)
        if name not in failures:
            conn.execute(sa.text("INSERT INTO outbox_consumer (name, watermark) VALUES (:name, 0)"), values)
        conn.execute(sa.text("UPDATE outbox_consumer SET failures = 1 WHERE name = :name AND failures = 0"), values)


def _link_jsonld_products() -> None:
    """Link the open dead letters, and the latest of each product that still has a problem."""
    latest = (
        f"SELECT max(d.id) AS id FROM {LETTER} d JOIN jsonld_product p ON p.spu_id = d.spu_id "
        "WHERE d.error_stage = 'JSONLD' AND p.problem IS NOT NULL GROUP BY d.spu_id"
    )
    op.execute(
        f"UPDATE {LETTER} SET consumer = 'jsonld' WHERE error_stage = 'JSONLD' "
        f"AND (resolved_at IS NULL OR id IN (SELECT id FROM ({latest}) latest))"
    )
