"""What the page of a task shows when the task has no file: its time, its form, and a sample of what it changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.db import Record, tables
from shelfgate.editing import drafts, sales
from shelfgate.model.diff import diff
from shelfgate.model.document import Product
from shelfgate.model.source import Count
from shelfgate.supply import changes, review, stages, staging
from shelfgate.supply.statuses import BUSY, TaskType
from shelfgate.web import diffs, labels

_PRODUCTS = 8
_FIELDS = 3


class Sampled(NamedTuple):
    item_no: int
    title: str
    changes: list[tuple[str, str, str]]  # what, before, after
    has_more: bool


@dataclass(frozen=True)
class About:
    run_at: datetime | None
    is_late: bool  # its time has passed
    draft: Record | None
    sale: Record | None
    spu_id: int | None  # of its only product
    sample: list[Sampled]


def about(conn: Connection, task: Record) -> About | None:
    if task.task_type not in (TaskType.OPS_EDIT, TaskType.MANUAL_CREATE):
        return None
    only = changes.find(conn, task.id, 0) if task.total_count == 1 else None
    run_at, draft = stages.run_at(task.options), drafts.of_task(conn, task.id)
    spu_id = (only.spu_id if only else None) or (draft.spu_id if draft else None)
    sample = [] if task.status in BUSY or task.cancel_requested else list(_sample(conn, task))
    return About(run_at, bool(run_at and run_at <= clock.now()), draft, sales.find(conn, task.id), spu_id, sample)


def counts(staged: staging.Staged, before: Product | None) -> list[tuple[str, Count]]:
    """An edit's one row holds the counts of all its SKUs, so each needs its SKU's label."""
    names = {sku.id: sku.label for sku in before.skus} if before else {}
    names |= {sku_id: staged.patch.skus[sku_id].get("code", "") for sku_id in staged.patch.new_sku_ids}
    return [(names.get(count.sku_id, ""), count.on_hand) for count in staged.counts]


def _sample(conn: Connection, task: Record) -> Iterator[Sampled]:
    columns = tables.staging.c
    first = select(tables.staging).where(columns.task_id == task.id, columns.object_type == staging.PRODUCT)
    for row in conn.execute(first.order_by(columns.item_no).limit(_PRODUCTS)).all():
        before, after = review.documents_of(conn, staging.Staged.from_row(row), None)
        if not (before and after):
            continue
        found, shown = diff(before, after), []
        for change in islice(found, _FIELDS):
            old, new = (product.sku(change.sku_id or 0) for product in (before, after))
            what = labels.word(change.field, "field")
            shown.append(
                (
                    f"{what} ({new.code or new.label})" if new and new.label and len(after.skus) > 1 else what,
                    diffs.value_text(change.field, change.before, old.currency if old else None),
                    diffs.value_text(change.field, change.after, new.currency if new else None),
                )
            )
        yield Sampled(row.item_no, after.title or after.key, shown, len(found) > _FIELDS)
