"""Checks of the stock's balances, ledger, locks and pools of codes."""

from collections.abc import Iterator

from sqlalchemy import Connection, exists, func, or_, select

from shelfgate.infra.db.tables import item, stock_balance, stock_code, stock_command, stock_ledger
from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.stock import balances
from shelfgate.stock.codes import NO_POOL, CodeState
from shelfgate.stock.movements import Operation
from shelfgate.stock.slots import POOL

_balance, _line = stock_balance.c, stock_ledger.c


def balances_equal_ledger(conn: Connection) -> Iterator[str]:
    same = (_line.sku_id == _balance.sku_id) & (_line.slot == _balance.slot)
    on_hand, locked = (
        select(func.coalesce(func.sum(change), 0)).where(same).scalar_subquery()
        for change in (_line.on_hand_change, _line.locked_change)
    )
    differs = select(_balance.sku_id).where(or_(_balance.on_hand != on_hand, _balance.locked != locked))
    for row in conn.execute(differs.limit(100)):
        yield f"SKU {row.sku_id}: the balance is not the sum of the ledger"
    for row in conn.execute(select(_line.sku_id).where(~exists().where(same)).limit(100)):
        yield f"SKU {row.sku_id} has ledger lines and no balance"


def not_oversold(conn: Connection) -> Iterator[str]:
    """Check that no order oversold. Only a count can leave less on hand than is locked, and a pool has none."""
    oversold = or_(_balance.locked < 0, (_balance.slot == POOL) & (_balance.locked > _balance.on_hand))
    for row in conn.execute(select(stock_balance).where(oversold).limit(100)):
        yield f"SKU {row.sku_id} {row.slot}: {row.locked} are locked, and {row.on_hand} on hand"
    overdrawn = (_line.operation == Operation.CONSUME.name) & (_line.on_hand_change < 0) & (_line.on_hand_after < 0)
    for sku_id, line_id in conn.execute(select(_line.sku_id, _line.id).where(overdrawn).limit(100)):
        yield f"SKU {sku_id}: ledger line {line_id} consumed more than was on hand"


def available_is_not_negative(conn: Connection) -> Iterator[str]:
    short = conn.scalars(select(_balance.sku_id).where(_balance.locked > _balance.on_hand, _balance.counted)).all()
    for sku_id, sku_balance in balances(conn, short).items():
        if sku_balance.available < 0:
            yield f"SKU {sku_id} has {sku_balance.available} available"


def commands_are_in_ledger(conn: Connection) -> Iterator[str]:
    """Check that each applied command is in the ledger. A missing one leaves the locks wrong for good."""
    command = stock_command.c
    its_item = (item.c.task_id == command.task_id) & (item.c.item_no == command.item_no)
    applied = select(command.sku_id, command.task_id, command.item_no).join(item, its_item)
    recorded = select(_line.task_id, _line.item_no).where(_line.item_no.is_not(None))
    lines = recorded.distinct().subquery()  # grouped once, since no index leads from a command to its lines
    its_line = (lines.c.task_id == command.task_id) & (lines.c.item_no == command.item_no)
    missing = applied.outerjoin(lines, its_line).where(item.c.status == ItemStatus.SUCCESS, lines.c.task_id.is_(None))
    for row in conn.execute(missing.limit(100)):
        yield f"SKU {row.sku_id}: the command in item {row.item_no} of task {row.task_id} has no ledger line"


def pools(conn: Connection) -> Iterator[str]:
    code = stock_code.c
    its_pool = (_balance.sku_id == code.sku_id) & (_balance.slot == POOL)
    unused = select(func.count()).where(code.sku_id == _balance.sku_id, code.state == CodeState.UNUSED)
    differs = select(_balance.sku_id).where(_balance.slot == POOL, _balance.on_hand != unused.scalar_subquery())
    for row in conn.execute(differs.limit(100)):
        yield f"SKU {row.sku_id}: the pool's balance is not the number of its unused codes"
    without_pool = select(code.sku_id).where(code.sku_id != NO_POOL, ~exists().where(its_pool)).distinct()
    for row in conn.execute(without_pool.limit(100)):
        yield f"SKU {row.sku_id} has codes and no pool"
    handed = select(func.count()).where(code.ended_by == _line.task_id, code.state == CodeState.HANDED_OUT)
    consumed = (_line.slot == POOL) & (_line.operation == Operation.CONSUME.name)
    unmatched = select(_line.sku_id, _line.id).where(consumed, _line.on_hand_change + handed.scalar_subquery() != 0)
    for sku_id, line_id in conn.execute(unmatched.limit(100)):
        yield f"SKU {sku_id}: ledger line {line_id} consumed another number of codes than it was handed"
