"""Reads what the authors of exported and corrected rows had seen, and stores what their sheets have said.

An exported row starts from the version in its stamp, and a corrected row from the moment at which it was first
uploaded. Both add what earlier uploads of the same sheet have written since.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, and_, or_, select

from shelfgate import catalog, formats, stock
from shelfgate.catalog import PublishedProduct
from shelfgate.formats.stamps import Correction
from shelfgate.infra.db import Record, TaskRow, fetch_in, upsert_many
from shelfgate.infra.db.tables import (
    change_log,
    conflict_resolution,
    item as item_table,
    row_correction,
    sheet_edit,
    stock_ledger,
    task as task_table,
)
from shelfgate.model.document import Product
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.pipeline import corrected_rows
from shelfgate.pipeline.product_plan import PlanItem, ProductPlan
from shelfgate.pipeline.seen_state import Baseline, EarlierUpload, EditedCells, Sheet, added_row_name
from shelfgate.pipeline.staging import PublishedByKey
from shelfgate.pipeline.statuses import PASSED, UNFINISHED, TaskType

_COUNTS = ("INITIALISE", "COUNT", "UNTRACK", "REVERSAL")
Documents = dict[tuple[int, int], Product]  # by product id and version


class _Start(NamedTuple):
    """The task, and the time of its upload, after which a row's author has not seen others' changes."""

    task_id: int
    created_at: datetime


class _StoredEdit(Protocol):
    """A row of `sheet_edit`, with the status of its item and the sender and time of its task."""

    task_id: int
    sheet_id: str
    cells: list[Any]
    status: str
    resolved_by: str | None
    operator_id: str
    created_at: datetime


@dataclass
class _RowOrigin:
    """The export or the failed task that one row comes from."""

    item: PlanItem
    live: PublishedProduct | None
    key: str
    correction: Correction | None
    export_id: str | None
    start: _Start | None = None
    own: set[int] = field(default_factory=set)  # the tasks whose changes its author knows of


def attach(
    conn: Connection,
    task: TaskRow,
    items: Mapping[str, Sequence[PlanItem]],
    raw: Mapping[int, formats.RawRow],
    published: PublishedByKey,
) -> Documents:
    """Set the `sheet` and the `baseline` of each row that has them. `items` is by product key.

    Returns the versions of the products that the baselines start from.
    """
    sources = []
    for key, group in items.items():
        for item in group:
            stamp, correction = item.row.exported, Correction.of(raw[item.item_no])
            export_id = stamp.sheet_id if stamp else task.reading.get("sheet_id")
            if stamp or correction or export_id:
                sources.append(_RowOrigin(item, published.get(key), key, correction, export_id))
    if not sources:
        return {}
    _follow_corrections(conn, task, sources)
    undos = _follow_uploads(conn, task, sources)
    for source in sources:
        source.own |= {undo_id for task_id in source.own for undo_id in undos.get(task_id, ())}
    return _set_baselines(conn, [(source, source.live) for source in sources if source.live])


def save(conn: Connection, task_id: int, plans: Mapping[str, ProductPlan]) -> None:
    """Store the edited cells of planned rows, for the next upload of their sheet."""
    rows = [
        {"task_id": task_id, "item_no": item.item_no, "sheet_id": item.sheet.id, "product_key": key, "cells": [*cells]}
        for key, plan in plans.items()
        for item in plan.items
        if item.sheet and (cells := item.edited) and not item.is_skipped
    ]
    upsert_many(conn, sheet_edit, rows)


def _follow_corrections(conn: Connection, task: TaskRow, sources: Sequence[_RowOrigin]) -> None:
    """Start corrected rows at their first task. Their author knows its changes, and their sheet's earlier ones."""
    marked = [(source, source.correction) for source in sources if source.correction]
    public_ids = (public_id for _, mark in marked for public_id in (mark.task, mark.first_task))
    named = corrected_rows.tasks_named(conn, task.merchant_id, public_ids)
    link = row_correction.c
    query = select(row_correction).where(link.task_id.in_([row.id for row in named.values()]))
    query, earlier = query.where(link.correction_task_id < task.id), defaultdict(set)
    for row in fetch_in(conn, query, link.item_no, (mark.item_no for _, mark in marked)):
        earlier[row.task_id, row.item_no, row.sheet_id].add(row.correction_task_id)
    for source, mark in marked:
        if (first := named.get(mark.first_task)) and (failed_in := named.get(mark.task)):
            source.start = _Start(first.id, first.created_at)
            source.own = {first.id, failed_in.id, *earlier[failed_in.id, mark.item_no, mark.sheet_id]}


def _follow_uploads(conn: Connection, task: TaskRow, sources: Sequence[_RowOrigin]) -> dict[int, list[int]]:
    """Give the rows of exports their sheet's earlier uploads. Return the ids of undos, by the undone task's id.

    A sheet of failed rows branches off its export: it has the export's uploads up to the failure, and then its own.
    """
    exported = [source for source in sources if source.export_id or (source.correction and source.item.row.exported)]
    names = {name for s in exported for name in (s.export_id, s.correction and s.correction.sheet_id) if name}
    records = _stored_edits(conn, task, names, {source.key for source in exported})
    task_ids = {row.task_id for rows in records.values() for row in rows}
    undos = _undos(conn, task_ids.union(*(source.own for source in sources)))
    counted = _counted(conn, task_ids, (s.live for s in exported if s.live and s.key in records))
    for source in exported:
        sheet_id = source.correction.sheet_id if source.correction else source.export_id or ""
        last = source.start.task_id if source.start else task.id
        found = [
            row
            for row in records.get(source.key, ())
            if row.sheet_id == sheet_id or (row.sheet_id == source.export_id and row.task_id <= last)
        ]
        source.item.sheet = Sheet(sheet_id, [_upload(row, task, row.task_id in undos, counted) for row in found])
        source.own |= {row.task_id for row in found}
        name = added_row_name(source.item.row) if found and not source.start else None
        if first := next((row for row in found if EditedCells(*row.cells).row == name), None):
            source.start = _Start(first.task_id, first.created_at)
    return undos


def _stored_edits(
    conn: Connection, task: TaskRow, sheet_ids: Collection[str], keys: Iterable[str]
) -> dict[str, list[_StoredEdit]]:
    """Return these sheets' stored edits in earlier confirmed tasks, by product key and oldest first."""
    edit, resolution, earlier = sheet_edit.c, conflict_resolution.c, task_table.c
    resolved = and_(
        resolution.task_id == edit.task_id, resolution.item_no == edit.item_no, corrected_rows.RESOLUTION_STANDS
    )
    query = (
        select(sheet_edit, item_table.c.status, resolution.resolved_by, earlier.operator_id, earlier.created_at)
        .join(task_table, earlier.id == edit.task_id)
        .join(item_table, and_(item_table.c.task_id == edit.task_id, item_table.c.item_no == edit.item_no))
        .outerjoin(conflict_resolution, resolved)
        .where(edit.sheet_id.in_(sheet_ids), edit.task_id < task.id)
        .where(earlier.merchant_id + 0 == task.merchant_id, earlier.confirmed)  # + 0 forces the sheet's index
    )
    found: dict[str, list[_StoredEdit]] = defaultdict(list)
    for row in sorted(fetch_in(conn, query, edit.product_key, keys), key=lambda row: (row.task_id, row.item_no)):
        found[row.product_key].append(row)
    return dict(found)


def _undos(conn: Connection, task_ids: set[int]) -> dict[int, list[int]]:
    """Return the ids of the undos made since the first of these tasks, by the id of the task that they undo."""
    columns, found = task_table.c, defaultdict(list)
    query = select(columns.id, columns.options).where(columns.task_type == TaskType.UNDO, columns.success_count > 0)
    for undo in conn.execute(query.where(columns.id > min(task_ids))) if task_ids else ():
        found[undo.options["undoes"]].append(undo.id)
    return dict(found)


def _counted(conn: Connection, task_ids: set[int], published: Iterable[PublishedProduct]) -> set[tuple[int, int]]:
    """Return each (task id, SKU id) for which the stock ledger has an entry."""
    ledger = stock_ledger.c
    query = select(ledger.task_id, ledger.sku_id).where((ledger.task_id + 0).in_(task_ids))
    found = fetch_in(conn, query, ledger.sku_id, (sku.id for live in published for sku in live.product.skus))
    return {(row.task_id, row.sku_id) for row in found}


def _upload(row: _StoredEdit, task: TaskRow, is_undone: bool, counted: set[tuple[int, int]]) -> EarlierUpload:
    cells = EditedCells(*row.cells)
    is_applied = (row.status in PASSED or row.resolved_by is not None) and not is_undone
    in_ledger = cells.row.isdigit() and (row.task_id, int(cells.row)) in counted and not is_undone
    by_other = row.operator_id != task.operator_id
    return EarlierUpload(cells, is_applied, is_applied or in_ledger, row.status in UNFINISHED, by_other)


def _set_baselines(conn: Connection, sources: Sequence[tuple[_RowOrigin, PublishedProduct]]) -> Documents:
    documents = {(live.id, live.version): live.product for _, live in sources}
    stamped = {(live.id, stamp.version) for source, live in sources if (stamp := source.item.row.exported)}
    documents |= catalog.documents(conn, stamped - documents.keys())
    by_stamp: list[tuple[_RowOrigin, PublishedProduct, int]] = []
    by_start = defaultdict(list)
    for source, live in sources:
        stamp = source.item.row.exported
        if stamp and (then := documents.get((live.id, stamp.version))) and then.sku(stamp.sku_id):
            by_stamp.append((source, live, stamp.version))
        elif source.start:
            by_start[source.start].append((source, live))
    started = [entry for start, group in by_start.items() for entry in _versions_at(conn, start, group)]
    documents |= catalog.documents(conn, {(live.id, v) for _, live, v in started if v} - documents.keys())
    written = _own_entries(conn, [(source, live) for source, live, _ in (*by_stamp, *started) if source.own])
    for source, live, version in (*by_stamp, *started):
        entries = [
            entry for entry in written.get(live.id, ()) if entry.task_id in source.own and entry.version > version
        ]
        changes = {(sku_id, path): after for entry in entries for sku_id, path, _before, after in entry.changes}
        source.item.baseline = Baseline(version or None, documents.get((live.id, version)), changes)
    _set_stock(conn, [pair for group in by_start.values() for pair in group])
    return documents


def _versions_at(
    conn: Connection, start: _Start, sources: Sequence[tuple[_RowOrigin, PublishedProduct]]
) -> list[tuple[_RowOrigin, PublishedProduct, int]]:
    """Pair each row with its product's version at the start: 0 if someone else has created the product since."""
    log = change_log.c
    is_later = or_(log.task_id + 0 >= start.task_id, log.created_at > start.created_at)
    query = select(log.spu_id, log.version, log.task_id).where(is_later)
    later = fetch_in(conn, query, log.spu_id, (live.id for _, live in sources))
    firsts = {entry.spu_id: entry for entry in sorted(later, key=lambda entry: -entry.version)}
    before = catalog.previous_versions(conn, {spu_id: entry.version for spu_id, entry in firsts.items()})

    def version(source: _RowOrigin, live: PublishedProduct) -> int:
        if live.id not in firsts:
            return live.version
        return before[live.id] or (firsts[live.id].version if firsts[live.id].task_id in source.own else 0)

    return [(source, live, version(source, live)) for source, live in sources]


def _own_entries(conn: Connection, sources: Sequence[tuple[_RowOrigin, PublishedProduct]]) -> dict[int, list[Record]]:
    """Return the change log's entries by tasks that any row's author knows of, by product id and oldest first."""
    log, task_ids = change_log.c, {task_id for source, _ in sources for task_id in source.own}
    query = select(log.spu_id, log.version, log.task_id, log.changes).where((log.task_id + 0).in_(task_ids))
    found = defaultdict(list)
    for entry in sorted(fetch_in(conn, query, log.spu_id, (live.id for _, live in sources)), key=lambda e: e.version):
        found[entry.spu_id].append(entry)
    return found


def _set_stock(conn: Connection, sources: Sequence[tuple[_RowOrigin, PublishedProduct]]) -> None:
    """Add the stock at the start, or after the sheet's own last count, to the baselines of rows without a stamp."""
    if not sources:
        return
    ledger, sku_ids = stock_ledger.c, {sku.id for _, live in sources for sku in live.product.skus}
    since = min(source.start.created_at for source, _ in sources if source.start)
    query = select(stock_ledger).where(
        ledger.created_at >= since, or_(ledger.on_hand_change != 0, ledger.operation.in_(_COUNTS))
    )
    moved = defaultdict(list)
    for entry in sorted(fetch_in(conn, query, ledger.sku_id, sku_ids), key=lambda entry: entry.id):
        moved[entry.sku_id].append(entry)
    balances = stock.balances(conn, moved)
    for source, live in sources:
        assert source.start and source.item.baseline
        seen: dict[int, tuple[Count, bool]] = {}
        for sku in live.product.skus:
            if entries := [entry for entry in moved.get(sku.id, ()) if entry.created_at >= source.start.created_at]:
                seen[sku.id] = _stock_seen(entries, stock.on_hand(balances, sku.id), source.own)
        source.item.baseline = replace(
            source.item.baseline,
            stock={sku_id: count for sku_id, (count, _) in seen.items()},
            recounted=frozenset(sku_id for sku_id, (_, by_others) in seen.items() if by_others),
        )


def _stock_seen(entries: Sequence[Record], now: Count, own: Collection[int]) -> tuple[Count, bool]:
    """Return the stock after the last entry of an `own` task, else before the first; and whether a count follows."""
    last_own = max((n for n, entry in enumerate(entries, 1) if entry.task_id in own), default=0)
    unknown = entries[last_own:]
    if not unknown:
        return now, False
    is_recounted = any(entry.operation in _COUNTS for entry in unknown)
    if unknown[0].operation == "INITIALISE":
        return UNCOUNTED, is_recounted
    return (0 if now == UNCOUNTED else int(now)) - sum(entry.on_hand_change for entry in unknown), is_recounted
