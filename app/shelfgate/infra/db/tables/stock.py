"""Stock commands, stores and pools of codes. Balances and the ledger are declared in `tables.catalog`."""

from sqlalchemy import Column, ForeignKey, Index, Integer, LargeBinary, String, UniqueConstraint

from shelfgate.infra.db.columns import Id, Key, Packed, Time
from shelfgate.infra.db.tables.base import key, needed, serial, table

stock_command = table(
    "stock_command",
    key("task_id", Id),
    key("item_no", Integer),
    needed("merchant_id", Id),
    Column("operation_id", Key),  # empty for a row of a file that gave none
    needed("sku_id", Id),
    needed("command", Packed),
    Column("balance", Packed),  # the figures just after the command, which a repeat answers with too
    UniqueConstraint("merchant_id", "operation_id"),
)

stock_store = table(
    "stock_store",
    key("merchant_id", Id, ForeignKey("merchant.id")),
    key("code", String(32)),
    needed("name", String(255)),
)

stock_code = table(
    "stock_code",
    serial(),
    needed("sku_id", Id),
    needed("digest", String(32), unique=True),  # a keyed hash of the merchant and the code
    needed("sealed", LargeBinary),
    needed("state", String(16)),
    needed("task_id", Id, index=True),  # the task that added the code
    Column("ended_by", Id, index=True),  # the task that handed it out, withdrew it or struck it
    Column("ended_at", Time),
    Index(None, "sku_id", "state"),
)

# A task that adds codes to a pool.
stock_code_batch = table(
    "stock_code_batch",
    key("task_id", Id),
    needed("sku_id", Id, index=True),
    needed("added", Integer),
    needed("withdrawn", Integer),
)

# A pool that hands out nothing until someone confirms it, since codes may have gone out after the backup was made.
stock_pool_hold = table("stock_pool_hold", key("sku_id", Id), needed("backup_made_at", Time))
