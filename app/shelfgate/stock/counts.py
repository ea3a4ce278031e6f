"""Balances that a transaction has locked, and what a count does to them. Sheets, commands and undos all write here."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.infra.db import fetch_in, insert_many, upsert_many
from shelfgate.infra.db.tables import stock_balance, stock_ledger
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.stock.ledger import Balance, SlotBalance, carry_forward, moved_since
from shelfgate.stock.slots import WHOLE, lapses_at

SkuSlot = tuple[int, str]


class Sender(NamedTuple):
    """The task and the user behind some changes of stock."""

    task_id: int
    actor: str
    sent_at: datetime  # the time at which a count was taken
    zone: tzinfo = UTC  # in which a date's stock lapses

    def ledger_line(
        self, after: SlotBalance, operation: str, changes: tuple[int, int], item_no: int | None, now: datetime
    ) -> dict[str, Any]:
        """The line for these differences to the units on hand and to the locked units."""
        what = {"sku_id": after.sku_id, "slot": after.slot, "operation": operation, "on_hand_after": after.on_hand}
        who = {"task_id": self.task_id, "item_no": item_no, "actor": self.actor, "created_at": now}
        replaced = {"replaced_task_id": None, "replaced_at": None}
        return {**what, **who, **replaced, "on_hand_change": changes[0], "locked_change": changes[1]}


@dataclass
class CountResult:
    """The ids of the SKUs that counts have changed or left alone."""

    changed: set[int] = field(default_factory=set)
    outdated: set[int] = field(default_factory=set)  # a later count was already there
    availability_changed: set[int] = field(default_factory=set)  # ran out, came back, or began or ceased to be counted
    below_locked: dict[int, Balance] = field(default_factory=dict)  # changed, to fewer than are locked


class LockedBalances:
    """Some slots of some SKUs, changed in memory and then written together with their ledger lines.

    The caller holds the locks of the SKUs' products, which also covers the slots that have no balance yet.
    """

    def __init__(
        self, conn: Connection, sku_ids: Iterable[int], slots: Collection[str], by: Sender, to_count: Container[int]
    ) -> None:
        columns = stock_balance.c
        query = select(stock_balance).where(columns.slot.in_(slots)).order_by(columns.sku_id, columns.slot)
        found = [SlotBalance(*row) for row in fetch_in(conn, query.with_for_update(), columns.sku_id, sku_ids)]
        self._conn, self._by, self.now, self.result = conn, by, clock.now(), CountResult()
        self.stored = {(balance.sku_id, balance.slot): balance for balance in found}
        self._moved_since = moved_since(conn, (b for b in found if b.sku_id in to_count), by.sent_at, by.task_id)
        self._touched: dict[SkuSlot, dict[str, Any]] = {}
        self._lines: list[dict[str, Any]] = []

    def get(self, sku_id: int, slot: str) -> SlotBalance:
        found, by = self.stored.get((sku_id, slot)), self._by
        return found or SlotBalance(sku_id, slot, counted_by=by.task_id, lapses_at=lapses_at(slot, by.zone))

    def change(self, balance: SlotBalance, operation: str, to_hand: int, to_locked: int, item_no: int | None) -> None:
        balance.on_hand, balance.locked = balance.on_hand + to_hand, balance.locked + to_locked
        self._lines.append(self._by.ledger_line(balance, operation, (to_hand, to_locked), item_no, self.now))
        self._touch(balance)

    def count(self, balance: SlotBalance, taken: Count, item_no: int | None = None) -> bool:
        """Set what is on hand, unless a count taken later has been recorded. Return whether the balance changed.

        What was sold or restocked since the count was taken stands, so a sheet that waited brings no sold goods back.
        A command, which has an `item_no`, gets a ledger line even if it changes nothing.
        """
        before, moved = balance.count, self._moved_since.get((balance.sku_id, balance.slot))
        count = carry_forward(taken, moved) if moved and taken != UNCOUNTED else taken
        if balance.counted_at > self._by.sent_at:
            self.result.outdated.update([balance.sku_id] if count != before else ())
            return False
        if count != before or item_no is not None:
            operation = "UNTRACK" if count == UNCOUNTED else "INITIALISE" if before == UNCOUNTED else "COUNT"
            self.replace_count(balance, count, operation, item_no)
        balance.counted_at, balance.counted_by = self._by.sent_at, self._by.task_id
        self._touch(balance)
        return count != before

    def replace_count(self, balance: SlotBalance, count: Count, operation: str, item_no: int | None = None) -> None:
        """Write a count's ledger line, which names the count that it replaces, and note its effects in the result."""
        sku_id, was_available = balance.sku_id, balance.is_available
        is_stored = (sku_id, balance.slot) in self.stored
        balance.counted = count != UNCOUNTED
        self.change(balance, operation, (0 if count == UNCOUNTED else count) - balance.on_hand, 0, item_no)
        if is_stored:
            self._lines[-1] |= {"replaced_task_id": balance.counted_by, "replaced_at": balance.counted_at}
        self.result.changed.add(sku_id)
        if balance.is_available != was_available:
            self.result.availability_changed.add(sku_id)
        if balance.counted and balance.locked > max(balance.on_hand, 0):
            self.result.below_locked[sku_id] = Balance.of_slot(balance.on_hand, balance.locked)

    def write(self) -> CountResult:
        upsert_many(self._conn, stock_balance, list(self._touched.values()))
        insert_many(self._conn, stock_ledger, self._lines)
        return self.result

    def _touch(self, balance: SlotBalance) -> None:
        place = balance.sku_id, balance.slot
        self.stored[place], self._touched[place] = balance, vars(balance)


def record_counts(conn: Connection, counts: Mapping[SkuSlot, Count], by: Sender) -> CountResult:
    sku_ids = {sku_id for sku_id, _ in counts}
    balances = LockedBalances(conn, sku_ids, {slot for _, slot in counts}, by, sku_ids)
    for place, count in counts.items():
        if count != UNCOUNTED or place in balances.stored:
            balances.count(balances.get(*place), count)
    return balances.write()


def confirm_counts(conn: Connection, counts: Mapping[int, Count], by: Sender) -> CountResult:
    """Date the balances that these counts agreed with, so that no earlier count replaces them.

    A balance that has changed since it was compared is counted again, and is in the result.
    """
    columns = stock_balance.c
    earlier = (columns.slot == WHOLE) & (columns.counted_at < by.sent_at)
    query = select(columns.sku_id, columns.on_hand, columns.counted, columns.moved_at).where(earlier)
    stale = fetch_in(conn, query.with_for_update(), columns.sku_id, counts)
    recounted = {
        (sku_id, WHOLE): counts[sku_id]
        for sku_id, held, counted, moved_at in stale
        if not counted or held != counts[sku_id] or (moved_at and moved_at > by.sent_at)
    }
    moved = record_counts(conn, recounted, by)
    if stale:
        confirmed = columns.sku_id.in_([row.sku_id for row in stale]) & earlier
        conn.execute(update(stock_balance).where(confirmed).values(counted_at=by.sent_at, counted_by=by.task_id))
    return moved
