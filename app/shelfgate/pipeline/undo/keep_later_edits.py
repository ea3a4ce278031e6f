"""Keeps an undo from reverting later edits and counts. It is checked when the undo is planned and published."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.catalog import PublishedProduct, authorship
from shelfgate.errors import HistoryCode, Problem
from shelfgate.infra.db import TaskRow, fetch_in, tables
from shelfgate.model.document import StockKind
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.staging import PublishedByKey, StagedChange, StagedCount
from shelfgate.pipeline.stock.counts import sender_of
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.pipeline.undo import rules
from shelfgate.pipeline.undo_link import undone_id
from shelfgate.stock.slots import WHOLE

Proposed = TypeVar("Proposed", Edit, StagedChange)


def without_later_edits(
    conn: Connection, task: TaskRow, proposed: Mapping[str, Proposed], published: PublishedByKey
) -> dict[str, tuple[Proposed, list[Problem]]]:
    """Return by key an undo's changes less the fields edited since, with warnings. Other tasks get nothing."""
    original_id = undone_id(task)
    if original_id is None:
        return {}
    moved = {key: change for key, change in proposed.items() if published[key].version != change.base_version}
    base_versions = {published[key].id: change.base_version or 0 for key, change in moved.items()}
    later = authorship.entries_after(conn, base_versions)
    found = {}
    for key, change in moved.items():
        live = published[key]
        entries = [entry for entry in later[live.id] if entry.version <= live.version]
        patch, warnings = rules.without_later_writes(change.patch, live.product, entries, original_id)
        found[key] = replace(change, patch=patch), warnings
    return found


def later_counts(
    conn: Connection, reversals: Mapping[int, stock.Reversal], published: Iterable[PublishedProduct]
) -> dict[int, Problem]:
    """Return, by SKU id, a warning that names whoever has counted the SKU since the task that is undone."""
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
    """Reverse the undone task's counts from the current balances. The counts in the plan were only a forecast."""
    undone, item_nos = task.options["undoes"], {count.sku_id: count.item_no for _, count in counts}
    by_store = (sku.id for live in published for sku in live.product.skus if sku.stock_kind is StockKind.PER_STORE)
    slots = (WHOLE, *stock.counted_stores(conn, undone, item_nos.keys() & by_store))
    result = stock.reverse_counts(conn, item_nos, slots, undone, sender_of(task))
    for slot in slots:
        recounted = stock.reversals(conn, undone, result.outdated, slot=slot)
        for sku_id, warning in later_counts(conn, recounted, published).items():
            updates.note(task.id, item_nos[sku_id], [warning])
    return replace(result, outdated=set())  # each outdated count has its warning already
