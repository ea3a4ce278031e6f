"""An undo looks again when it is planned and when it publishes: what was edited or counted meanwhile is spared."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.errors import HistoryCode, Problem
from shelfgate.infra.db import fetch_in, tables
from shelfgate.infra.db.rows import TaskRow
from shelfgate.model.document import StockKind
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.staging import StagedChange, StagedCount
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.pipeline.undo import rules
from shelfgate.pipeline.undo_link import undone_id
from shelfgate.stock.slots import WHOLE

Proposed = TypeVar("Proposed", Edit, StagedChange)


def without_later_edits(
    conn: Connection, task: TaskRow, proposed: Mapping[str, Proposed], published: Mapping[str, PublishedProduct]
) -> dict[str, tuple[Proposed, list[Problem]]]:
    """By key, for the products that have moved on: what is left to do, and what is spared. Only for an undo."""
    original_id = undone_id(task)
    if original_id is None:
        return {}
    moved = {key: one for key, one in proposed.items() if published[key].version != one.base_version}
    later = authorship.entries_after(conn, {published[key].id: one.base_version or 0 for key, one in moved.items()})
    found = {}
    for key, one in moved.items():
        live = published[key]
        entries = [entry for entry in later[live.id] if entry.version <= live.version]
        patch, spared = rules.spare(one.patch, live.product, entries, original_id)
        found[key] = replace(one, patch=patch), spared
    return found


def later_counts(
    conn: Connection, reversals: Mapping[int, stock.Reversal], published: Iterable[PublishedProduct]
) -> dict[int, Problem]:
    """By SKU id, a warning that names whoever has counted it since."""
    later = {sku_id: task_id for sku_id, reversal in reversals.items() if (task_id := reversal.later_task_id)}
    task = tables.task.c
    query = select(task.id, task.public_id, task.operator_id)
    counters = {row.id: row for row in fetch_in(conn, query, task.id, later.values())}
    return {
        sku.id: HistoryCode.LATER_COUNT_SPARED.warning(
            "stock", key=sku.label or live.product.key, author=by.operator_id, task=by.public_id, spu_id=live.id
        )
        for live in published
        for sku in live.product.skus
        if (by := counters.get(later.get(sku.id)))
    }


def reverse_stock(
    conn: Connection,
    updates: TaskUpdates,
    task: TaskRow,
    counts: Iterable[tuple[str, StagedCount]],
    published: Collection[PublishedProduct],
) -> stock.CountResult:
    """From the balances as they are now: the counts in the plan were only a forecast."""
    original_id, item_nos = task.options["undoes"], {count.sku_id: count.item_no for _, count in counts}
    tallied = stock.CountResult()
    by_store = (sku.id for live in published for sku in live.product.skus if sku.stock_kind is StockKind.PER_STORE)
    for slot in (WHOLE, *stock.counted_stores(conn, original_id, item_nos.keys() & by_store)):
        one = stock.reverse_counts(
            conn, item_nos, of_task=original_id, task_id=task.id, actor=task.operator_id, slot=slot
        )
        spared = stock.reversals(conn, original_id, one.outdated, slot=slot)
        for sku_id, warning in later_counts(conn, spared, published).items():
            updates.note(task.id, item_nos[sku_id], [warning])
        tallied.add(one)
    return stock.CountResult(
        tallied.changed, availability_changed=tallied.availability_changed, below_locked=tallied.below_locked
    )
