"""Counts that agreed with the balance when they were planned. Their rows are unchanged, yet they are counts."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from shelfgate import stock
from shelfgate.catalog.outbox.events import Event, stock_events
from shelfgate.errors import HistoryCode
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.db.tables import item, sku, spu
from shelfgate.pipeline.stages import counted_at
from shelfgate.pipeline.staging import StagedCount
from shelfgate.pipeline.statuses import Action
from shelfgate.pipeline.task_updates import TaskUpdates


def confirm(conn: Connection, updates: TaskUpdates, task: TaskRow, agreed: Sequence[StagedCount]) -> list[Event]:
    """Where an older count or an undo has moved the balance since the plan, the count applies after all."""
    counts = {count.sku_id: count.on_hand for count in agreed}
    tallied = stock.confirm_counts(conn, counts, taken_at=counted_at(task), task_id=task.id, actor=task.operator_id)
    if not (moved := tallied.changed):
        return []
    applied = [count for count in agreed if count.sku_id in moved]
    for count in applied:
        updates.note(
            task.id, count.item_no, [HistoryCode.COUNT_APPLIED_AFTER_ALL.warning("stock", count=count.on_hand)]
        )
    # An undo looks only at the rows that did something.
    idle = (item.c.task_id == task.id) & item.c.item_no.in_([count.item_no for count in applied])
    conn.execute(update(item).where(idle, item.c.action.is_(None)).values(action=Action.UPDATE))
    products = fetch_in(conn, select(spu.c.id, spu.c.version, sku.c.id).join(sku), sku.c.id, moved)
    return [
        Event(spu_id, version, stock_events(availability_changed=sku_id in tallied.availability_changed), task.trace_id)
        for spu_id, version, sku_id in products
    ]
