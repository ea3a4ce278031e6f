"""What a stock command does to balances: the rules, and the two ways to apply them.

An order's command on counted stock is one conditional UPDATE. All others come in batches, under their products' locks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select, update

from shelfgate import clock
from shelfgate.errors import Problem, StockCode
from shelfgate.infra.db import fetch_in, insert_many, upsert_many
from shelfgate.infra.db.tables import stock_balance, stock_ledger
from shelfgate.stock import slots
from shelfgate.stock.ledger import NEVER_COUNTED, carry_forward, is_available, moved_since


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


class Sender(NamedTuple):
    """The task and the user behind some movements."""

    task_id: int
    actor: str
    sent_at: datetime  # the time at which a count was taken
    zone: tzinfo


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
    reading = select(columns.slot, columns.on_hand, columns.locked).where(which).order_by(columns.slot)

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
    name = movement.operation.name
    after = conn.execute(reading).all()
    lines = [_ledger_line(movement, row.slot, name, to_hand, to_locked, row.on_hand, by, now) for row in after]
    insert_many(conn, stock_ledger, lines)
    crossed = ((row.on_hand > row.locked) != (row.on_hand - to_hand > row.locked - to_locked) for row in after)
    return MovementResult(True, availability_changed=any(crossed))


def move_all(conn: Connection, movements: Sequence[Movement], by: Sender) -> list[MovementResult]:
    """Apply movements in order; each succeeds or fails alone. The caller holds the locks of the SKUs' products."""
    columns = stock_balance.c
    query = select(stock_balance).where(columns.slot.in_({slot for movement in movements for slot in movement.slots}))
    query = query.order_by(columns.sku_id, columns.slot).with_for_update()
    rows = fetch_in(conn, query, columns.sku_id, (movement.sku_id for movement in movements))
    counted = {movement.sku_id for movement in movements if movement.operation == Operation.SET}
    since = moved_since(conn, (row for row in rows if row.sku_id in counted), by.sent_at, by.task_id)
    balances = _LockedBalances({(row.sku_id, row.slot): row._asdict() for row in rows}, since, by)
    results = [balances.move(movement) for movement in movements]
    upsert_many(conn, stock_balance, list(balances.touched.values()))
    insert_many(conn, stock_ledger, balances.lines)
    return results


_Place = tuple[int, str]


class _LockedBalances:
    """Locked balances in memory, and the ledger lines that moving them makes."""

    def __init__(self, balances: dict[_Place, dict[str, Any]], since: dict[_Place, int], by: Sender) -> None:
        self._balances, self._since, self._by, self._now = balances, since, by, clock.now()
        self.touched: dict[_Place, dict[str, Any]] = {}
        self.lines: list[dict[str, Any]] = []
        self._counted_skus: set[int] = set()  # the SKUs that an earlier movement has left counted

    def move(self, movement: Movement) -> MovementResult:
        rows = [self._balance(movement.sku_id, slot) for slot in movement.slots]

        def availability() -> list[bool | None]:
            return [is_available(row["on_hand"], row["locked"], row["counted"]) for row in rows]

        before = availability()
        moved = (self._apply_count if movement.operation == Operation.SET else self._apply_difference)(movement, rows)
        if any(row["counted"] for row in rows):
            self._counted_skus.add(movement.sku_id)
        return moved._replace(availability_changed=availability() != before)

    def _apply_difference(self, movement: Movement, rows: list[dict[str, Any]]) -> MovementResult:
        unlimited = movement.unlimited and movement.sku_id not in self._counted_skus
        to_hand, to_locked = movement.changes
        steps = []
        for row in rows:
            if movement.operation == Operation.ADJUST and not row["counted"]:
                uncounted = StockCode.STOCK_NOT_COUNTED.error("sku", place=movement.place(row["slot"]))
                return MovementResult(False, uncounted)
            if not row["counted"] and (unlimited or 0 < -to_locked <= row["locked"]):
                # Nothing is on hand, but the locks are kept, so that they hold once the stock is counted.
                steps.append((row, 0, max(to_locked, -row["locked"])))
            elif problem := movement_error(movement, row["slot"], row["on_hand"], row["locked"]):
                return MovementResult(False, problem)
            else:
                steps.append((row, to_hand, to_locked))
        steps = [step for step in steps if any(step[1:])]
        if not steps:
            return MovementResult(False, StockCode.STOCK_NOT_COUNTED.warning("sku", place=movement.label))
        for row, on_hand_change, locked_change in steps:
            moved = {"moved_at": self._now, "counted": row["counted"] or on_hand_change > 0} if to_hand else {}
            self._write(movement, row, movement.operation.name, on_hand_change, locked_change, moved)
        return MovementResult(True)

    def _apply_count(self, movement: Movement, rows: list[dict[str, Any]]) -> MovementResult:
        later = [row["slot"] for row in rows if row["counted_at"] > self._by.sent_at]
        counts = [
            (row, carry_forward(movement.quantity, self._since.get((row["sku_id"], row["slot"]), 0)))
            for row in rows
            if row["slot"] not in later
        ]
        changed = any(not row["counted"] or row["on_hand"] != count for row, count in counts)
        dated = {"counted": True, "counted_at": self._by.sent_at, "counted_by": self._by.task_id}
        for row, count in counts:
            self._write(movement, row, "COUNT" if row["counted"] else "INITIALISE", count - row["on_hand"], 0, dated)
        for row, count in counts:
            if count < row["locked"]:
                warning = below_locked("quantity", movement.place(row["slot"]), count, row["locked"])
                return MovementResult(changed, warning)
        kept = StockCode.LATER_STOCK_KEPT.warning("quantity", place=movement.place(later[0])) if later else None
        return MovementResult(changed, kept)

    def _balance(self, sku_id: int, slot: str) -> dict[str, Any]:
        if (sku_id, slot) in self._balances:
            return self._balances[sku_id, slot]
        amounts = {"sku_id": sku_id, "slot": slot, "on_hand": 0, "locked": 0}
        count = {"counted": False, "counted_at": NEVER_COUNTED, "counted_by": self._by.task_id}
        return amounts | count | {"moved_at": None, "lapses_at": slots.lapses_at(slot, self._by.zone)}

    def _write(
        self, movement: Movement, row: dict[str, Any], name: str, to_hand: int, to_locked: int, more: dict[str, Any]
    ) -> None:
        row.update(more, on_hand=row["on_hand"] + to_hand, locked=row["locked"] + to_locked)
        self._balances[row["sku_id"], row["slot"]] = self.touched[row["sku_id"], row["slot"]] = row
        line = _ledger_line(movement, row["slot"], name, to_hand, to_locked, row["on_hand"], self._by, self._now)
        self.lines.append(line)


def _ledger_line(
    movement: Movement, slot: str, name: str, to_hand: int, to_locked: int, after: int, by: Sender, now: datetime
) -> dict[str, Any]:
    what = {"sku_id": movement.sku_id, "slot": slot, "operation": name}
    amounts = {"on_hand_change": to_hand, "locked_change": to_locked, "on_hand_after": after}
    return what | amounts | {"task_id": by.task_id, "item_no": movement.item_no, "actor": by.actor, "created_at": now}
