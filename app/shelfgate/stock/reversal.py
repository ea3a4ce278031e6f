"""Taking a task's counts back. A reversal is a difference, so what was restocked or sold since still stands."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, exists, func, select

from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import stock_balance, stock_ledger
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.stock.counts import CountResult, LockedBalances, Sender
from shelfgate.stock.ledger import COUNTS, REVERSAL, SlotBalance, units_moved
from shelfgate.stock.slots import STORE, WHOLE


@dataclass(frozen=True, slots=True)
class Reversal:
    line: Record  # the count's ledger line, with the `restocked` and `sold_uncounted` of the lines after it
    balance: SlotBalance

    @property
    def later_task_id(self) -> int | None:
        """The task whose count has replaced this one, even if it only agreed."""
        return None if self.balance.counted_by == self.line.task_id else self.balance.counted_by

    @property
    def count(self) -> Count:
        """The count that the stock goes back to."""
        if self.line.operation == "INITIALISE" and not self.line.restocked:
            return UNCOUNTED
        # More may have been sold than there was before the count, which leaves nothing rather than a debt.
        floor = min(self.line.on_hand_after - self.line.on_hand_change, 0)
        return int(max(self.balance.on_hand - self.line.on_hand_change + self.line.sold_uncounted, floor))


def counted_stores(conn: Connection, task_id: int, sku_ids: Iterable[int]) -> list[str]:
    """The slots of the stores in which the task counted any of these SKUs."""
    line = stock_ledger.c
    counts = (line.task_id + 0 == task_id) & line.slot.like(f"{STORE}%") & line.operation.in_(COUNTS)
    found = fetch_in(conn, select(line.slot).where(counts).distinct(), line.sku_id, sku_ids)
    return sorted({row.slot for row in found})


def reversals(conn: Connection, task_id: int, sku_ids: Iterable[int], *, slot: str = WHOLE) -> dict[int, Reversal]:
    """By SKU id, the task's counts that changed a balance and have not been taken back yet."""
    query = select(stock_balance).where(stock_balance.c.slot == slot)
    balances = {row.sku_id: SlotBalance(*row) for row in fetch_in(conn, query, stock_balance.c.sku_id, sku_ids)}
    later_lines = stock_ledger.alias("later")
    line, later = stock_ledger.c, later_lines.c
    is_later = (later.sku_id == line.sku_id) & (later.slot == slot) & (later.id > line.id)
    since = exists().where(is_later)
    sold_uncounted = select(func.coalesce(func.sum(units_moved(later_lines) - later.on_hand_change), 0)).where(is_later)
    restocked = since.where(later.on_hand_change > 0, later.operation.not_in((*COUNTS, REVERSAL)))
    taken_back = since.where(later.operation == REVERSAL, later.replaced_task_id == task_id)
    # `+ 0` hides the index by task, which would read all the task's lines for each batch.
    counts = select(stock_ledger, restocked.label("restocked"), sold_uncounted.label("sold_uncounted")).where(
        line.task_id + 0 == task_id, line.slot == slot, line.operation.in_(COUNTS), ~taken_back
    )
    return {row.sku_id: Reversal(row, balances[row.sku_id]) for row in fetch_in(conn, counts, line.sku_id, balances)}


def reverse_counts(
    conn: Connection, sku_ids: Collection[int], slots: Collection[str], of_task: int, by: Sender
) -> CountResult:
    """Take back a task's counts, except where a later one exists. The count before each is the latest again."""
    balances = LockedBalances(conn, sku_ids, slots, by, ())
    for reversal in [found for slot in slots for found in reversals(conn, of_task, sku_ids, slot=slot).values()]:
        line, balance = reversal.line, reversal.balance
        if reversal.later_task_id:
            balances.result.outdated.add(balance.sku_id)
            continue
        balances.replace_count(balance, reversal.count, REVERSAL)
        balance.counted_at = line.replaced_at or balance.counted_at
        balance.counted_by = line.replaced_task_id or by.task_id
    return balances.write()
