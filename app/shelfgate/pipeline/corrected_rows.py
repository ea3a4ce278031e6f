"""The links from failed rows to their corrections, and the failed rows that have none."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, exists, func, select

from shelfgate import formats
from shelfgate.formats.stamps import Correction
from shelfgate.infra.db import ItemRow, Page, TaskRow, fetch_in, page_of, upsert_many
from shelfgate.infra.db.tables import conflict_resolution, item, row_correction, task
from shelfgate.model.keys import fold
from shelfgate.pipeline import items
from shelfgate.pipeline.statuses import PASSED

_link, _resolution = row_correction.c, conflict_resolution.c
_later_task, _later_item = task.alias("correction_task"), item.alias("correction_item")
_LINKS = row_correction.join(_later_task, _later_task.c.id == _link.correction_task_id).join(
    _later_item,
    and_(_later_item.c.task_id == _link.correction_task_id, _later_item.c.item_no == _link.correction_item_no),
)
# A preview, a refused file and a cancelled row correct nothing.
_IN_FORCE = and_(
    _later_task.c.confirmed,
    _later_task.c.refusal.is_(None),
    ~_later_task.c.cancel_requested | _later_item.c.status.in_(PASSED),
)
_edit = task.alias("edit")
# A resolution whose edit has failed, was rejected or was cancelled leaves its conflict open.
RESOLUTION_STANDS = ~exists().where(_edit.c.id == _resolution.edit_task_id, _edit.c.failed_count > 0).correlate(
    conflict_resolution
)
# An item that has failed, and has been neither sent again nor resolved as a conflict.
IS_OPEN: ColumnElement[bool] = and_(
    items.OUTCOMES["failed"],
    ~exists().select_from(_LINKS).where(_link.task_id == item.c.task_id, _link.item_no == item.c.item_no, _IN_FORCE),
    ~exists().where(_resolution.task_id == item.c.task_id, _resolution.item_no == item.c.item_no, RESOLUTION_STANDS),
)
# A task that has an item for which IS_OPEN holds.
HAS_OPEN_ROWS: ColumnElement[bool] = and_(task.c.failed_count > 0, exists().where(item.c.task_id == task.c.id, IS_OPEN))


class LinkedRow(NamedTuple):
    """A row of another task."""

    task_id: str
    task_title: str
    item_no: int
    status: str


def tasks_named(conn: Connection, merchant_id: int, public_ids: Iterable[str]) -> dict[str, TaskRow]:
    """Return the merchant's tasks by public id. A corrected sheet may name tasks of another merchant or site."""
    query = select(task).where(task.c.merchant_id == merchant_id)
    return {row.public_id: row for row in fetch_in(conn, query, task.c.public_id, public_ids)}


def link(conn: Connection, correcting: TaskRow, first_item_no: int, rows: Sequence[formats.RawRow]) -> None:
    """Record which failed row each of a batch of rows corrects, according to the row's correction stamp."""
    named = {item_no: found for item_no, row in enumerate(rows, first_item_no) if (found := Correction.of(row))}
    failed_in = tasks_named(conn, correcting.merchant_id, {mark.task for mark in named.values()}) if named else {}
    links = [
        _link_row(failed_in[mark.task].id, mark.item_no, correcting.id, item_no) | {"sheet_id": mark.sheet_id}
        for item_no, mark in named.items()
        if mark.task in failed_in
    ]
    upsert_many(conn, row_correction, links)


def link_by_key(conn: Connection, correcting: TaskRow, task_ids: Collection[int], rows: Sequence[ItemRow]) -> None:
    """Link a user's uncorrected rows in `task_ids` to the passed `rows` with their key, if no column is missing."""
    if not (correcting.reading and task_ids):
        return
    own = select(task).where(task.c.operator_id == correcting.operator_id)
    earlier = fetch_in(conn, own, task.c.id, task_ids)
    covered = [other.id for other in earlier if other.reading and _fields(other) <= _fields(correcting)]
    passed = {(row.product_key, fold(row.object_key)): row.item_no for row in rows if row.status in PASSED}
    query = select(item).where(item.c.task_id.in_(covered), IS_OPEN)
    links = [
        _link_row(row.task_id, row.item_no, correcting.id, passed[name]) | {"sheet_id": None}
        for row in fetch_in(conn, query, item.c.product_key, (key for key, _ in passed))
        if (name := (row.product_key, fold(row.object_key))) in passed
    ]
    upsert_many(conn, row_correction, links)


def open_page(conn: Connection, task_id: int, after: int | None, size: int) -> Page:
    """Return a page of the task's failed rows that are still to be corrected."""
    return page_of(conn, select(item).where(item.c.task_id == task_id, IS_OPEN), item.c.item_no, after, size=size)


def open_among(conn: Connection, task_id: int, item_nos: Iterable[int]) -> set[int]:
    query = select(item.c.item_no).where(item.c.task_id == task_id, IS_OPEN)
    return {row.item_no for row in fetch_in(conn, query, item.c.item_no, item_nos)}


def open_counts(conn: Connection, task_ids: Collection[int]) -> Mapping[int, int]:
    """Count, by task id, the failed rows that are still to be corrected."""
    query = select(item.c.task_id, func.count()).where(IS_OPEN).group_by(item.c.task_id)
    return defaultdict(int, {row[0]: row[1] for row in fetch_in(conn, query, item.c.task_id, task_ids)})


def corrections_of(conn: Connection, task_id: int, item_nos: Iterable[int]) -> dict[int, LinkedRow]:
    """Return, by the number of each corrected item, the latest row that was sent in its place."""
    later = (_later_task.c.public_id, _later_task.c.title, _link.correction_item_no, _later_item.c.status)
    query = select(_link.item_no, *later).select_from(_LINKS).where(_link.task_id == task_id, _IN_FORCE)
    found = fetch_in(conn, query.order_by(_link.correction_task_id), _link.item_no, item_nos)
    return {row.item_no: LinkedRow(*row[1:]) for row in found}


def corrected_by(conn: Connection, correcting: TaskRow, row: formats.RawRow) -> LinkedRow | None:
    """Return the failed row that a row of the task `correcting` was sent to correct, if any."""
    if (named := Correction.of(row)) is None:
        return None
    query = select(task.c.public_id, task.c.title, item.c.item_no, item.c.status).where(item.c.task_id == task.c.id)
    own = (task.c.public_id == named.task, task.c.merchant_id == correcting.merchant_id)
    found = conn.execute(query.where(*own, item.c.item_no == named.item_no)).first()
    return LinkedRow(*found) if found else None


def _link_row(task_id: int, item_no: int, later_task_id: int, later_item_no: int) -> dict[str, object]:
    failed = {"task_id": task_id, "item_no": item_no}
    return {**failed, "correction_task_id": later_task_id, "correction_item_no": later_item_no}


def _fields(row: TaskRow) -> set[str]:
    return {name for names in row.reading["fields"] for name in names}
