"""What a stock command does to balances: the rules, and the two ways to apply them.

An order's command on counted stock is one conditional UPDATE. All others come in batches, under their products' locks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from shelfgate import clock
from shelfgate.errors import Problem, StockCode
from shelfgate.infra.db import insert_many
from shelfgate.infra.db.tables import stock_balance, stock_ledger
from shelfgate.stock import slots
from shelfgate.stock.counts import LockedBalances, Sender
from shelfgate.stock.ledger import SlotBalance


class Operation(StrEnum):
    SET = "set"
    RESTOCK = "restock"
    ADJUST = "adjust"
    LOCK = "lock"
    UNLOCK = "unlock"
    CONSUME = "consume"


ORDER_OPERATIONS = (Operation.LOCK, Operation.UNLOCK, Operation.CONSUME)


@dataclass(frozen=True, slots=True)
class Movement:
    """The same change to each of some slots of one SKU: to all of them, or to none."""

    sku_id: int
    slots: tuple[str, ...]
    operation: Operation
    quantity: int
    direct: bool = False  # a consume that no lock came before
    item_no: int = 0
    label: str = ""  # names the SKU in messages
    unlimited: bool = False  # the SKU is sold without counting, so its orders never run out

    @property
    def changes(self) -> tuple[int, int]:
        """The differences to the units on hand and to the locked units. Meaningless for a count."""
        n = self.quantity
        return {
            Operation.LOCK: (0, n),
            Operation.UNLOCK: (0, -n),
            Operation.CONSUME: (-n, 0 if self.direct else -n),
        }.get(self.operation, (n, 0))

    def place(self, slot: str) -> str:
        return f"{self.label} ({name})" if (name := slots.name_of(slot)) else self.label


class MovementResult(NamedTuple):
    changed: bool
    problem: Problem | None = None
    availability_changed: bool = False  # a balance has run out, has come back, or is counted for the first time


def movement_error(movement: Movement, slot: str, on_hand: int, locked: int) -> Problem | None:
    """Why a balance cannot bear a movement other than a count."""
    params = {"place": movement.place(slot), "quantity": abs(movement.quantity)}
    to_hand, to_locked = movement.changes
    if locked + to_locked < 0:
        return StockCode.STOCK_NOT_LOCKED.error("quantity", locked=locked, **params)
    if to_hand < to_locked and on_hand + to_hand < locked + to_locked:
        return StockCode.STOCK_INSUFFICIENT.error("quantity", available=max(on_hand - locked, 0), **params)
    if to_hand < 0 and on_hand + to_hand < 0:  # fewer were counted than are locked
        return StockCode.STOCK_INSUFFICIENT.error("quantity", available=max(on_hand, 0), **params)
    return None


def below_locked(field: str, place: str, on_hand: int, locked: int) -> Problem:
    """The warning for a count that leaves orders with more locked than is on hand."""
    return StockCode.STOCK_BELOW_LOCKED.warning(field, place=place, quantity=on_hand, locked=locked)


def is_counted(conn: Connection, movement: Movement) -> bool:
    """Whether every slot of the movement has a count."""
    columns = stock_balance.c
    query = select(func.count()).where(columns.sku_id == movement.sku_id, columns.slot.in_(movement.slots))
    return conn.execute(query.where(columns.counted)).scalar_one() == len(movement.slots)


def move_by_update(conn: Connection, movement: Movement, by: Sender) -> MovementResult:
    """Lock, unlock or consume counted stock. The UPDATE's conditions are those of `movement_error`."""
    columns, now = stock_balance.c, clock.now()
    to_hand, to_locked = movement.changes
    which = (columns.sku_id == movement.sku_id) & columns.slot.in_(movement.slots) & columns.counted
    on_hand, locked = columns.on_hand + to_hand, columns.locked + to_locked
    conditions = [locked >= 0, *[on_hand >= locked] * (to_hand < to_locked), *[on_hand >= 0] * (to_hand < 0)]
    values = {"on_hand": on_hand, "locked": locked} | ({"moved_at": now} if to_hand else {})
    reading = select(stock_balance).where(which).order_by(columns.slot)

    def find_problem() -> Problem | None:
        found = {row.slot: (row.on_hand, row.locked) for row in conn.execute(reading.with_for_update())}
        problems = (movement_error(movement, slot, *found.get(slot, (0, 0))) for slot in movement.slots)
        return next(filter(None, problems), None)

    # A range is locked first, in date order, so that the UPDATE can neither change only a part of it nor deadlock.
    problem = find_problem() if len(movement.slots) > 1 else None
    while not problem and not conn.execute(update(stock_balance).where(which, *conditions).values(values)).rowcount:
        problem = find_problem()  # None if stock has just come back; it is now locked for the next UPDATE
    if problem:
        return MovementResult(False, problem)
    after = [SlotBalance(*row) for row in conn.execute(reading)]
    lines = [by.ledger_line(row, movement.operation.name, movement.changes, movement.item_no, now) for row in after]
    insert_many(conn, stock_ledger, lines)
    crossed = ((row.on_hand > row.locked) != (row.on_hand - to_hand > row.locked - to_locked) for row in after)
    return MovementResult(True, availability_changed=any(crossed))


def move_all(conn: Connection, movements: Sequence[Movement], by: Sender) -> list[MovementResult]:
    """Apply movements in order; each succeeds or fails alone. The caller holds the locks of the SKUs' products."""
    to_count = {movement.sku_id for movement in movements if movement.operation == Operation.SET}
    names = {slot for movement in movements for slot in movement.slots}
    balances = LockedBalances(conn, (movement.sku_id for movement in movements), names, by, to_count)
    results, counted_skus = [], set[int]()  # the SKUs that an earlier movement has left counted
    for movement in movements:
        rows = [balances.get(movement.sku_id, slot) for slot in movement.slots]
        before = [row.is_available for row in rows]
        if movement.operation == Operation.SET:
            moved = _apply_count(balances, movement, rows, by)
        else:
            unlimited = movement.unlimited and movement.sku_id not in counted_skus
            moved = _apply_difference(balances, movement, rows, unlimited=unlimited)
        counted_skus.update(row.sku_id for row in rows if row.counted)
        results.append(moved._replace(availability_changed=[row.is_available for row in rows] != before))
    balances.write()
    return results


def _apply_difference(
    balances: LockedBalances, movement: Movement, rows: list[SlotBalance], *, unlimited: bool
) -> MovementResult:
    to_hand, to_locked = movement.changes
    steps = []
    for row in rows:
        if movement.operation == Operation.ADJUST and not row.counted:
            return MovementResult(False, StockCode.STOCK_NOT_COUNTED.error("sku", place=movement.place(row.slot)))
        if not row.counted and (unlimited or 0 < -to_locked <= row.locked):
            # Nothing is on hand, but the locks are kept, so that they hold once the stock is counted.
            steps.append((row, 0, max(to_locked, -row.locked)))
        elif problem := movement_error(movement, row.slot, row.on_hand, row.locked):
            return MovementResult(False, problem)
        else:
            steps.append((row, to_hand, to_locked))
    steps = [step for step in steps if any(step[1:])]
    if not steps:
        return MovementResult(False, StockCode.STOCK_NOT_COUNTED.warning("sku", place=movement.label))
    for row, on_hand_change, locked_change in steps:
        if to_hand:
            row.moved_at, row.counted = balances.now, row.counted or on_hand_change > 0
        balances.change(row, movement.operation.name, on_hand_change, locked_change, movement.item_no)
    return MovementResult(True)


def _apply_count(balances: LockedBalances, movement: Movement, rows: list[SlotBalance], by: Sender) -> MovementResult:
    later = [row.slot for row in rows if row.counted_at > by.sent_at]
    changed = sum(balances.count(row, movement.quantity, movement.item_no) for row in rows) > 0
    for row in rows:
        if row.slot not in later and row.on_hand < row.locked:
            return MovementResult(changed, below_locked("quantity", movement.place(row.slot), row.on_hand, row.locked))
    kept = StockCode.LATER_STOCK_KEPT.warning("quantity", place=movement.place(later[0])) if later else None
    return MovementResult(changed, kept)
