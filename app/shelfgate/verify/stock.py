"""Checks of locks and of pools of codes. That balances equal the ledger is checked with the catalog."""

from collections.abc import Iterator

from sqlalchemy import Connection, exists, func, or_, select

from shelfgate.db.tables import stock_balance, stock_code, stock_ledger
from shelfgate.inventory.codes import CodeState
from shelfgate.inventory.movements import Operation
from shelfgate.inventory.slots import POOL, WHOLE


def not_oversold(conn: Connection) -> Iterator[str]:
    """A sheet may count a plain quantity below its locks, or below zero. No command can."""
    balance = stock_balance.c
    oversold = or_(balance.locked < 0, (balance.slot != WHOLE) & (balance.locked > balance.on_hand))
    for row in conn.execute(select(stock_balance).where(oversold).limit(100)):
        yield f"SKU {row.sku_id} {row.slot}: {row.locked} are locked, and {row.on_hand} on hand"


def pools(conn: Connection) -> Iterator[str]:
    balance, code, line = stock_balance.c, stock_code.c, stock_ledger.c
    its_pool = (balance.sku_id == code.sku_id) & (balance.slot == POOL)
    unused = select(func.count()).where(code.sku_id == balance.sku_id, code.state == CodeState.UNUSED)
    differs = select(balance.sku_id).where(balance.slot == POOL, balance.on_hand != unused.scalar_subquery())
    for row in conn.execute(differs.limit(100)):
        yield f"SKU {row.sku_id}: the pool's balance is not the number of its unused codes"
    for row in conn.execute(select(code.sku_id).where(~exists().where(its_pool)).distinct().limit(100)):
        yield f"SKU {row.sku_id} has codes and no pool"
    handed = select(func.count()).where(code.ended_by == line.task_id, code.state == CodeState.HANDED_OUT)
    consumed = (line.slot == POOL) & (line.operation == Operation.CONSUME.name)
    unmatched = select(line.sku_id, line.id).where(consumed, line.on_hand_change + handed.scalar_subquery() != 0)
    for sku_id, line_id in conn.execute(unmatched.limit(100)):
        yield f"SKU {sku_id}: ledger line {line_id} consumed another number of codes than it was handed"
