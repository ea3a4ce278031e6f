"""Remember each supplier's last stock figure for a SKU, starting from the figures that the ledger has counted."""

import sqlalchemy as sa
from alembic import op

from shelfgate.infra.db import columns

revision = "0006"
down_revision = "0005"

# The SKU of a record is the one with its code, or its product's only one.
OF_THE_RECORD = """
    JOIN product_sku_tab sku ON sku.id = counted.sku_id
    JOIN product_spu_tab spu ON spu.id = sku.spu_id
    JOIN supplier_sync_task supplier ON supplier.merchant_id = spu.merchant_id
    WHERE supplier.id = supplier_product_mapping.supplier_id
      AND spu.product_key = supplier_product_mapping.product_key
      AND (
        sku.code_key = supplier_product_mapping.variant
        OR (LENGTH(supplier_product_mapping.variant) = 0 AND sku.code_key = spu.product_key)
        OR (sku.code_key IS NULL AND (SELECT COUNT(*) FROM product_sku_tab other WHERE other.spu_id = spu.id) = 1)
      )
      AND counted.slot = '' AND task.source_type = 'SUPPLIER' AND CAST(task.source_id AS SIGNED) = supplier.id
"""
# Where the supplier made the latest count, its figure is the balance without what has moved since.
FROM_BALANCE = f"""
    SELECT CAST(counted.on_hand - (
        SELECT COALESCE(SUM(moved.on_hand_change), 0) FROM stock_ledger moved
        WHERE moved.sku_id = counted.sku_id AND moved.slot = '' AND moved.created_at > counted.counted_at
          AND moved.operation NOT IN ('INITIALISE', 'COUNT', 'UNTRACK', 'REVERSAL')
    ) AS CHAR)
    FROM stock_balance counted JOIN product_supply_task task ON task.id = counted.counted_by
    {OF_THE_RECORD} AND counted.counted LIMIT 1
"""
FROM_LEDGER = f"""
    SELECT CAST(counted.on_hand_after AS CHAR)
    FROM stock_ledger counted JOIN product_supply_task task ON task.id = counted.task_id
    {OF_THE_RECORD} AND counted.operation IN ('INITIALISE', 'COUNT') ORDER BY counted.id + 0 DESC LIMIT 1
"""


def upgrade() -> None:
    op.add_column("supplier_product_mapping", sa.Column("stock", sa.String(length=24)))
    op.add_column("supplier_product_mapping", sa.Column("stock_since", columns.Time()))
    op.add_column("supplier_product_mapping", sa.Column("earlier_stock", sa.String(length=24)))
    op.execute(f"UPDATE supplier_product_mapping SET stock = COALESCE(({FROM_BALANCE}), ({FROM_LEDGER}))")
    # These figures have been counted, so they get a time that lies before every count.
    op.execute(
        "UPDATE supplier_product_mapping SET stock_since = "
        "(SELECT created_at FROM supplier_sync_task WHERE id = supplier_id) WHERE stock IS NOT NULL"
    )
