"""A newer value from the same source replaces one that still waits, so a daily file does not refill the queue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import catalog, clock
from shelfgate.catalog import Live
from shelfgate.db import Record, fetch_in, tables
from shelfgate.errors import RowCode
from shelfgate.model.merge import identity
from shelfgate.model.patch import OFFER_FIELDS, Patch
from shelfgate.supply import changes, effects, risk, staging, tasks
from shelfgate.supply.applying.held_counts import outdated_by
from shelfgate.supply.applying.verdict import judge
from shelfgate.supply.books import Books
from shelfgate.supply.staging import Staged
from shelfgate.supply.statuses import ChangeStatus, ItemStatus


def remainder(older: Patch, newer: Staged) -> Patch:
    """What of the older patch the newer rows do not speak of."""
    covered = {(sku_id, name) for sku_id, name, _ in newer.patch.entries()} | set(newer.restated)
    added = {identity(newer.patch.skus[sku_id]) for sku_id in newer.patch.new_sku_ids}
    kept = {sku_id: older.skus[sku_id] for sku_id in older.new_sku_ids if identity(older.skus[sku_id]) not in added}
    if "key" in older.product:
        return older if kept else Patch()  # half of a new product could not be published
    rest = Patch(skus=kept)
    for sku_id, name, value in older.entries():
        # A new currency goes with the amounts that were given in it.
        repriced = (sku_id, "price") in covered and "currency" in older.skus.get(sku_id or 0, ())
        if (sku_id or 0) >= 0 and (sku_id, name) not in covered and not (repriced and name in OFFER_FIELDS):
            rest.set(sku_id, name, value)
    return rest


def supersede(
    conn: Connection,
    books: Books,
    task: Record,
    newer: Mapping[str, Staged],
    waiting: Sequence[Record],
    lives: Mapping[str, Live],
) -> None:
    """Trim or withdraw those of the locked, waiting changes that an earlier task of this source made."""
    columns = tables.task.c
    same_source = select(columns.id).where(
        columns.id < task.id, columns.source_type == task.source_type, columns.source_id == task.source_id
    )
    earlier = {row.id for row in fetch_in(conn, same_source, columns.id, (row.task_id for row in waiting))}
    candidates = [row for row in waiting if row.task_id in earlier and row.product_key in newer]
    stored = staging.of_changes(conn, candidates)
    withdrawn, trimmed = [], []
    for row in candidates:
        older = stored[row.task_id, row.item_no]
        rest = remainder(older.patch, newer[row.product_key])
        outdated = outdated_by(newer[row.product_key], older)
        if not rest and outdated == older.held_counts:
            withdrawn.append(row)
            reason = RowCode.SUPERSEDED.warning(task=task.public_id)
            books.end(row.task_id, older.items, ItemStatus.REVIEWING, ItemStatus.SKIPPED, reason)
        elif rest != older.patch or outdated:
            counts = [c for c in older.counts if (c.sku_id > 0 or c.sku_id in rest.skus) and c not in outdated]
            trimmed.append((row, replace(older, patch=rest, counts=counts)))
    changes.set_status(conn, withdrawn, ChangeStatus.SUPERSEDED, decided_at=clock.now())
    staging.save(conn, (staged for _, staged in trimmed))
    changes.save(conn, _described_again(conn, trimmed, lives))
    changes.promote_twins(conn, [*withdrawn, *(row for row, _ in trimmed)])


def _described_again(
    conn: Connection, trimmed: Sequence[tuple[Record, Staged]], lives: Mapping[str, Live]
) -> list[dict[str, Any]]:
    """What is left of a change may do something else, and so belong to another group."""
    if not trimmed:
        return []
    bases = catalog.documents(conn, ((one.spu_id or 0, one.base_version or 0) for _, one in trimmed))
    patches = [one.patch for _, one in trimmed]
    assessors = {
        n: risk.assessor_for(conn, tasks.get(conn, n), lives.values(), patches) for n in {r.task_id for r, _ in trimmed}
    }
    rows = []
    for row, one in trimmed:
        live = lives.get(one.key)
        verdict = judge(one, bases.get((one.spu_id or 0, one.base_version or 0)), live, assessors[row.task_id])
        rows.append(row._asdict() | {"payload_hash": one.fingerprint(), "status": ChangeStatus.PENDING})
        if verdict.after or one.held_counts:
            rows[-1] |= changes.risk_columns(verdict.assessment)
            rows[-1] |= effects.columns(live.product if live else None, verdict.staged, verdict.after)
    return rows
