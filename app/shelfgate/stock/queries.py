"""One SKU's stock in detail: its slots, its ledger and its codes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import Connection, select

from shelfgate.infra.db import Page, Record, fetch_in, page_of
from shelfgate.infra.db.tables import stock_balance, stock_code, stock_code_batch, stock_command, stock_ledger, task
from shelfgate.stock import slots
from shelfgate.stock.codes import CodeState
from shelfgate.stock.ledger import Balance


def by_store(conn: Connection, sku_id: int) -> dict[str, Balance]:
    found = _between(conn, sku_id, slots.STORE, f"{slots.STORE}~")
    return {slots.name_of(slot): balance for slot, balance in found.items()}


def on_hand_by_store(conn: Connection, sku_ids: Iterable[int]) -> dict[int, dict[str, int]]:
    """By SKU id and store code, what is on hand in each store that has a count."""
    columns, found = stock_balance.c, defaultdict[int, dict[str, int]](dict)
    query = select(columns.sku_id, columns.slot, columns.on_hand).where(columns.slot.like(f"{slots.STORE}_%"))
    for sku_id, slot, held in fetch_in(conn, query.where(columns.counted), columns.sku_id, sku_ids):
        found[sku_id][slots.name_of(slot)] = held
    return dict(found)


def by_day(conn: Connection, sku_id: int, first: date, last: date) -> dict[date, Balance]:
    found = _between(conn, sku_id, slots.of_day(first), slots.of_day(last))
    return {date.fromisoformat(slots.name_of(slot)): balance for slot, balance in found.items()}


def ledger(conn: Connection, sku_id: int, after: int | None, size: int = 25) -> Page:
    """A page of a SKU's ledger, newest first. A line that a command made has its `command` and `operation_id`."""
    line, command = stock_ledger.c, stock_command.c
    query = (
        select(stock_ledger, task.c.public_id, task.c.title, command.command, command.operation_id)
        .select_from(stock_ledger)
        .join(task, task.c.id == line.task_id)
        .outerjoin(stock_command, (command.task_id == line.task_id) & (command.item_no == line.item_no))
        .where(line.sku_id == sku_id)
    )
    return page_of(conn, query, line.id, after, newest_first=True, size=size)


def code_batches(conn: Connection, sku_id: int) -> Sequence[Record]:
    """The latest tasks that added codes, each with how many it `added` and how many of those are `withdrawn`."""
    batch = stock_code_batch.c
    query = select(task, batch.added, batch.withdrawn).join(stock_code_batch, batch.task_id == task.c.id)
    return conn.execute(query.where(batch.sku_id == sku_id).order_by(batch.task_id.desc()).limit(20)).all()


def codes(conn: Connection, sku_id: int, state: CodeState, after: int | None, ended_by: int | None = None) -> Page:
    """A page of a pool's codes in one state, without their texts. Unused ones come in the order of handing out."""
    code, ender = stock_code.c, task.alias("ender")
    query = (
        select(code.id, code.state, code.ended_at, task.c.public_id, task.c.title, stock_command.c.operation_id)
        .add_columns(ender.c.public_id.label("ended_by"))
        .select_from(stock_code)
        .join(task, task.c.id == code.task_id)
        .outerjoin(ender, ender.c.id == code.ended_by)
        .outerjoin(stock_command, stock_command.c.task_id == code.ended_by)
        .where(code.sku_id == sku_id, code.state == state, *([code.ended_by == ended_by] if ended_by else []))
    )
    return page_of(conn, query, code.id, after, newest_first=state != CodeState.UNUSED, size=25)


def _between(conn: Connection, sku_id: int, first: str, last: str) -> dict[str, Balance]:
    columns = stock_balance.c
    query = select(stock_balance).where(columns.sku_id == sku_id, columns.slot.between(first, last), columns.counted)
    rows = conn.execute(query.order_by(columns.slot))
    return {row.slot: Balance.of_slot(row.on_hand, row.locked) for row in rows if slots.name_of(row.slot)}
