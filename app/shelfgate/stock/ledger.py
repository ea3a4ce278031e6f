"""Balances, and the ledger lines that they are the sum of."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, bindparam, case, func, or_, select, update

from shelfgate import clock
from shelfgate.infra.db import Query, among, chunks, fetch_in, insert_many, upsert_many
from shelfgate.infra.db.rows import BalanceRow
from shelfgate.infra.db.tables import stock_balance, stock_config, stock_ledger
from shelfgate.model.document import StockKind
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.stock.slots import PREFIXES, WHOLE

COUNTS = ("INITIALISE", "COUNT", "UNTRACK")  # the ledger operations that state a level, not a difference
REVERSAL = "REVERSAL"
NEVER_COUNTED = datetime(1970, 1, 1, tzinfo=UTC)  # `counted_at` of a balance that began without a count


class Balance(NamedTuple):
    on_hand: int
    locked: int
    available: int  # never negative
    runs_out_at: datetime | None = None  # the end of the last date on which any is available

    @classmethod
    def of_slot(cls, on_hand: int, locked: int) -> "Balance":
        return cls(on_hand, locked, max(on_hand - locked, 0))

    @property
    def shortfall(self) -> int:
        """The units that orders were promised and that are not on hand. One store or date never covers another's."""
        return self.available + self.locked - self.on_hand


@dataclass
class CountResult:
    """The ids of the SKUs that counts have changed or left alone."""

    changed: set[int] = field(default_factory=set)
    outdated: set[int] = field(default_factory=set)  # a later count was already there
    availability_changed: set[int] = field(default_factory=set)  # ran out, came back, or began or ceased to be counted
    below_locked: dict[int, Balance] = field(default_factory=dict)  # changed, to fewer than are locked

    def add(self, other: "CountResult") -> None:
        """Merge in the result of the counts of another slot."""
        self.changed |= other.changed
        self.outdated |= other.outdated
        self.availability_changed |= other.availability_changed
        self.below_locked |= other.below_locked


class CountWriter:
    """Collects the new balances and ledger lines of one slot's counts, and writes them together."""

    def __init__(self, slot: str, task_id: int, actor: str) -> None:
        self.result, self._slot = CountResult(), slot
        self._line = {"slot": slot, "locked_change": 0, "task_id": task_id, "actor": actor, "created_at": clock.now()}
        self._balances: list[dict[str, Any]] = []
        self._lines: list[dict[str, Any]] = []

    def set_balance(self, sku_id: int, old: BalanceRow | None, count: Count, at: datetime, task_id: int) -> None:
        amounts = {"on_hand": 0 if count == UNCOUNTED else count, "locked": old.locked if old else 0}
        latest_count = {"counted": count != UNCOUNTED, "counted_at": at, "counted_by": task_id}
        self._balances.append({"sku_id": sku_id, "slot": self._slot} | amounts | latest_count)

    def log_change(self, sku_id: int, old: BalanceRow | None, count: Count, operation: str) -> None:
        """Add the ledger line of a count that changes a balance, and note its effects in the result."""
        held, locked, counted = (old.on_hand, old.locked, old.counted) if old else (0, 0, False)
        quantity = 0 if count == UNCOUNTED else count
        amounts = {"on_hand_change": quantity - held, "on_hand_after": quantity}
        replaced = {"replaced_task_id": old and old.counted_by, "replaced_at": old and old.counted_at}
        self._lines.append(self._line | {"sku_id": sku_id, "operation": operation} | amounts | replaced)
        self.result.changed.add(sku_id)
        if is_available(held, locked, counted) != is_available(quantity, locked, count != UNCOUNTED):
            self.result.availability_changed.add(sku_id)
        if count != UNCOUNTED and locked > max(quantity, 0):
            self.result.below_locked[sku_id] = Balance.of_slot(quantity, locked)

    def write(self, conn: Connection) -> CountResult:
        upsert_many(conn, stock_balance, self._balances)
        insert_many(conn, stock_ledger, self._lines)
        return self.result


def balances(conn: Connection, sku_ids: Iterable[int]) -> dict[int, Balance]:
    """The sum of each SKU's stores, or of its dates from today on. A SKU whose stock is not counted has no entry."""
    now, found = clock.now(), {}
    for ids in chunks(set(sku_ids), 10_000):
        for sku_id, held, locked, available, runs_out_at in conn.execute(_balances_query(), {"ids": ids, "now": now}):
            found[sku_id] = Balance(int(held), int(locked), int(available), runs_out_at)
    return found


def locked_units(conn: Connection, sku_ids: Iterable[int], *, for_update: bool = False) -> Counter[int]:
    """By SKU id, the units that orders have locked, whether or not the stock is counted. Past dates are left out.

    With `for_update`, no order changes those balances before this transaction ends.
    """
    columns, now, locked = stock_balance.c, clock.now(), Counter[int]()
    query = select(columns.sku_id, columns.locked, columns.lapses_at).order_by(columns.sku_id, columns.slot)
    for row in fetch_in(conn, query.with_for_update() if for_update else query, columns.sku_id, sku_ids):
        if row.lapses_at is None or row.lapses_at > now:
            locked[row.sku_id] += row.locked
    return locked


def is_available(on_hand: int, locked: int, counted: bool) -> bool | None:
    """Whether a balance has any stock available. None if it is not counted."""
    return on_hand > locked if counted else None


@cache
def _balances_query() -> Query:
    """The query for `balances`, built once since that takes longer than running it."""
    columns, kind = stock_balance.c, func.coalesce(stock_config.c.stock_kind, StockKind.QUANTITY.value)
    of_its_kind = (
        (kind == name.value) & (columns.slot.like(f"{prefix}%") if prefix else columns.slot == WHOLE)
        for name, prefix in PREFIXES.items()
    )
    over = columns.lapses_at <= bindparam("now")
    available = case((columns.on_hand > columns.locked, columns.on_hand - columns.locked), else_=0)
    return (
        select(
            columns.sku_id,
            *(func.sum(case((over, 0), else_=amount)) for amount in (columns.on_hand, columns.locked, available)),
            func.max(case((~over & (columns.on_hand > columns.locked), columns.lapses_at))),
        )
        .outerjoin(stock_config, stock_config.c.sku_id == columns.sku_id)
        .where(columns.sku_id.in_(bindparam("ids", expanding=True)), columns.counted, or_(*of_its_kind))
        .group_by(columns.sku_id)
    )


def open_empty(conn: Connection, kinds: Mapping[int, StockKind], task_id: int) -> None:
    """Make SKUs whose stock is not counted read as sold out, until they are counted. That moves no goods."""
    empty = {"on_hand": 0, "locked": 0, "counted": True, "counted_at": NEVER_COUNTED, "counted_by": task_id}
    rows = [{"sku_id": sku_id, "slot": PREFIXES[kind]} | empty for sku_id, kind in kinds.items()]
    upsert_many(conn, stock_balance, rows, keep=empty.keys() - {"counted"})


def last_counted_by(conn: Connection, sku_ids: Iterable[int]) -> dict[int, int]:
    """By SKU id, the task that made the latest count."""
    columns = stock_balance.c
    query = select(columns.sku_id, columns.counted_by).where(columns.slot == WHOLE)
    return {row.sku_id: row.counted_by for row in fetch_in(conn, query, columns.sku_id, sku_ids)}


def on_hand(stock: Mapping[int, Balance], sku_id: int) -> Count:
    return stock[sku_id].on_hand if sku_id in stock else UNCOUNTED


def units_moved(ledger: FromClause) -> ColumnElement[int]:
    """The goods that a ledger line brought or took. A consume of stock that is not counted shows only in its lock."""
    line = ledger.c
    return case(
        ((line.operation == "CONSUME") & (line.on_hand_change == 0), line.locked_change), else_=line.on_hand_change
    )


def moved_since(
    conn: Connection, rows: Iterable[BalanceRow], moment: datetime, task_id: int
) -> dict[tuple[int, str], int]:
    """By SKU id and slot, the net units that other tasks have moved in these balances after a moment."""
    line = stock_ledger.c
    query = (
        select(line.sku_id, line.slot, func.sum(units_moved(stock_ledger)))
        .where(line.created_at > moment, line.task_id != task_id, line.operation.not_in((*COUNTS, REVERSAL)))
        .group_by(line.sku_id, line.slot)
    )
    moved = (row.sku_id for row in rows if row.moved_at and row.moved_at > moment)
    return {(row[0], row[1]): int(row[2]) for row in fetch_in(conn, query, line.sku_id, moved)}


def carry_forward(count: int, moved: int) -> int:
    """Bring an earlier count up to date. If more was sold since than it found, the result is 0, not a debt."""
    return max(count + moved, min(count, 0))


def record_counts(
    conn: Connection, counts: Mapping[int, Count], *, taken_at: datetime, task_id: int, actor: str, slot: str = WHOLE
) -> CountResult:
    """Set what is on hand, except where a count taken later has been recorded.

    What was sold or restocked since the count was taken stands, so a sheet that waited brings no sold goods back.
    The caller holds the locks of the SKUs' products, which also covers SKUs that have no balance yet.
    """
    query = select(stock_balance).where(stock_balance.c.slot == slot).with_for_update()
    current = {row.sku_id: row for row in fetch_in(conn, query, stock_balance.c.sku_id, counts)}
    since = moved_since(conn, current.values(), taken_at, task_id)
    writer = CountWriter(slot, task_id, actor)
    for sku_id, taken in counts.items():
        row = current.get(sku_id)
        count = carry_forward(taken, since.get((sku_id, slot), 0)) if since and taken != UNCOUNTED else taken
        before: Count = row.on_hand if row and row.counted else UNCOUNTED
        if row and row.counted_at > taken_at:
            if count != before:
                writer.result.outdated.add(sku_id)
            continue
        if row is None and count == UNCOUNTED:
            continue
        writer.set_balance(sku_id, row, count, taken_at, task_id)
        if count != before:
            operation = "UNTRACK" if count == UNCOUNTED else "INITIALISE" if before == UNCOUNTED else "COUNT"
            writer.log_change(sku_id, row, count, operation)
    return writer.write(conn)


def confirm_counts(
    conn: Connection, counts: Mapping[int, Count], *, taken_at: datetime, task_id: int, actor: str
) -> CountResult:
    """Date the balances that these counts agreed with, so that no earlier count replaces them.

    A balance that has changed since it was compared is counted again, and is in the result.
    """
    columns = stock_balance.c
    earlier = (columns.slot == WHOLE) & (columns.counted_at < taken_at)
    query = select(columns.sku_id, columns.on_hand, columns.counted, columns.moved_at).where(earlier)
    stale = fetch_in(conn, query.with_for_update(), columns.sku_id, counts)
    recounted = {
        sku_id: counts[sku_id]
        for sku_id, held, counted, moved_at in stale
        if not counted or held != counts[sku_id] or (moved_at and moved_at > taken_at)
    }
    moved = record_counts(conn, recounted, taken_at=taken_at, task_id=task_id, actor=actor)
    if stale:
        confirmed = among(conn, columns.sku_id, [row.sku_id for row in stale]) & earlier
        conn.execute(update(stock_balance).where(confirmed).values(counted_at=taken_at, counted_by=task_id))
    return moved
