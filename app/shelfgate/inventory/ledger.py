"""Balances, and the ledger lines that they are the sum of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, func, select, update

from shelfgate import clock
from shelfgate.db import fetch_in, insert_many, upsert_many
from shelfgate.db.tables import stock_balance, stock_ledger
from shelfgate.model.source import UNCOUNTED, Count

WHOLE = ""  # the slot of a plain quantity
COUNTS = ("INITIALISE", "COUNT", "UNTRACK")  # the operations that say what is there, rather than what came or went
REVERSAL = "REVERSAL"


@dataclass(frozen=True, slots=True)
class Balance:
    on_hand: int
    locked: int

    @property
    def available(self) -> int:
        return self.on_hand - self.locked


@dataclass
class Tallied:
    """What became of some counts, by SKU id."""

    changed: set[int] = field(default_factory=set)
    outdated: set[int] = field(default_factory=set)  # a later count was already there


def balances(conn: Connection, sku_ids: Iterable[int]) -> dict[int, Balance]:
    """A SKU whose stock is not counted has no entry."""
    columns = stock_balance.c
    query = select(columns.sku_id, columns.on_hand, columns.locked).where(columns.slot == WHOLE, columns.counted)
    return {row[0]: Balance(row[1], row[2]) for row in fetch_in(conn, query, columns.sku_id, sku_ids)}


def last_counted_by(conn: Connection, sku_ids: Iterable[int]) -> dict[int, int]:
    """By SKU id, the task that made the latest count."""
    columns = stock_balance.c
    query = select(columns.sku_id, columns.counted_by).where(columns.slot == WHOLE)
    return {row.sku_id: row.counted_by for row in fetch_in(conn, query, columns.sku_id, sku_ids)}


def on_hand(stock: Mapping[int, Balance], sku_id: int) -> Count:
    return stock[sku_id].on_hand if sku_id in stock else UNCOUNTED


def record_counts(
    conn: Connection, counts: Mapping[int, Count], *, taken_at: datetime, task_id: int, actor: str
) -> Tallied:
    """Set what is on hand, except where a count taken later has been recorded.

    The caller holds the locks of the SKUs' products, which also covers SKUs that have no balance yet.
    """
    query = select(stock_balance).where(stock_balance.c.slot == WHOLE).with_for_update()
    current = {row.sku_id: row for row in fetch_in(conn, query, stock_balance.c.sku_id, counts)}
    tallied, new_balances, lines = Tallied(), [], []
    line = {"slot": WHOLE, "locked_change": 0, "task_id": task_id, "actor": actor, "created_at": clock.now()}
    for sku_id, count in counts.items():
        row = current.get(sku_id)
        before: Count = row.on_hand if row and row.counted else UNCOUNTED
        if row and row.counted_at > taken_at:
            if count != before:
                tallied.outdated.add(sku_id)
            continue
        if row is None and count == UNCOUNTED:
            continue
        quantity = 0 if count == UNCOUNTED else count
        new_balances.append(
            {
                "sku_id": sku_id,
                "slot": WHOLE,
                "on_hand": quantity,
                "locked": row.locked if row else 0,
                "counted": count != UNCOUNTED,
                "counted_at": taken_at,
                "counted_by": task_id,
            }
        )
        if count != before:
            tallied.changed.add(sku_id)
            operation = "UNTRACK" if count == UNCOUNTED else "INITIALISE" if before == UNCOUNTED else "COUNT"
            change = quantity - (row.on_hand if row else 0)
            lines.append(
                line
                | {
                    "sku_id": sku_id,
                    "operation": operation,
                    "on_hand_change": change,
                    "on_hand_after": quantity,
                    "replaced_task_id": row.counted_by if row else None,
                    "replaced_at": row.counted_at if row else None,
                }
            )
    upsert_many(conn, stock_balance, new_balances)
    insert_many(conn, stock_ledger, lines)
    return tallied


def confirm_counts(
    conn: Connection, counts: Mapping[int, Count], *, taken_at: datetime, task_id: int, actor: str
) -> set[int]:
    """A count that agreed with the balance is still a count: no earlier one may replace it.

    Returns the SKUs whose balance an earlier count had changed meanwhile, and which are now set right.
    """
    columns = stock_balance.c
    earlier = (columns.slot == WHOLE) & (columns.counted_at < taken_at)
    query = select(columns.sku_id, columns.on_hand, columns.counted).where(earlier).with_for_update()
    stale = fetch_in(conn, query, columns.sku_id, counts)
    differing = [row.sku_id for row in stale if not row.counted or row.on_hand != counts[row.sku_id]]
    # A sale or a restock since the plan came after this count, and stands.
    line = stock_ledger.c
    last_lines = select(func.max(line.id)).where(line.slot == WHOLE, line.on_hand_change != 0).group_by(line.sku_id)
    last_ids = (row[0] for row in fetch_in(conn, last_lines, line.sku_id, differing))
    last = {row.sku_id: row.operation for row in fetch_in(conn, select(stock_ledger), line.id, last_ids)}
    recounted = {s: counts[s] for s in differing if last.get(s, REVERSAL) in (*COUNTS, REVERSAL)}
    moved = record_counts(conn, recounted, taken_at=taken_at, task_id=task_id, actor=actor).changed
    if stale:
        confirmed = columns.sku_id.in_([row.sku_id for row in stale]) & earlier
        conn.execute(update(stock_balance).where(confirmed).values(counted_at=taken_at, counted_by=task_id))
    return moved
