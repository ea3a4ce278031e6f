"""Lists of tasks and of waiting changes, limited to what a user may see."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, func, or_, select

from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import Page, Query, Record, page_of, straight_join
from shelfgate.infra.db.tables import change_request as change, item, merchant, task
from shelfgate.pipeline.statuses import ChangeStatus, ItemStatus, TaskStatus

Position = tuple[int, int]  # a change's task id and item number


def tasks(
    conn: Connection,
    actor: Actor,
    *conditions: ColumnElement[bool],
    after: int | None = None,
    size: int = 50,
    routine: bool | None = False,
) -> Page:
    """Return a page of tasks, newest first. `routine` selects an order system's commands; None lists both kinds."""
    columns = [column for column in task.c if column.name not in ("reading", "options")]
    query = straight_join(select(*columns, merchant.c.name.label("merchant_name")).join(merchant))
    visible = query.where(actor.sees(task.c.merchant_id), *conditions)
    visible = visible if routine is None else visible.where(task.c.routine == routine)
    return page_of(conn, visible, task.c.id, after, newest_first=True, size=size)


def queue(
    conn: Connection, *conditions: ColumnElement[bool], after: Position | None = None, size: int = 50
) -> Sequence[Record]:
    """Return the changes that wait for review, oldest first."""
    query = pending(with_origin(), *conditions)
    if after:
        # Spelled with OR: MySQL scans the whole table for a comparison of tuples.
        task_id, item_no = after
        query = query.where(change.c.task_id >= task_id, or_(change.c.task_id > task_id, change.c.item_no > item_no))
    return conn.execute(query.order_by(change.c.task_id, change.c.item_no).limit(size)).all()


def queue_before(conn: Connection, *conditions: ColumnElement[bool], position: Position) -> Sequence[Record]:
    """Return the change that comes before `position` in the queue, as a list of one or none."""
    task_id, item_no = position
    earlier = (change.c.task_id <= task_id) & or_(change.c.task_id < task_id, change.c.item_no < item_no)
    query = pending(with_origin(), earlier, *conditions)
    return conn.execute(query.order_by(change.c.task_id.desc(), change.c.item_no.desc()).limit(1)).all()


def queue_length(conn: Connection, *conditions: ColumnElement[bool]) -> int:
    return int(conn.execute(pending(select(func.count()), *conditions)).scalar_one())


def waiting_for_product(conn: Connection, merchant_id: int, key: str) -> list[Record]:
    query = with_origin().where(change.c.merchant_id == merchant_id, change.c.product_key == key)
    return [row for row in conn.execute(query) if row.status == ChangeStatus.PENDING]


def scheduled_for_product(conn: Connection, merchant_id: int, key: str) -> Sequence[Record]:
    """Return the items of scheduled tasks that would change the product, each with its task's details."""
    scheduled = select(task.c.id).where(task.c.status == TaskStatus.SCHEDULED, task.c.merchant_id == merchant_id)
    query = (
        select(item, task.c.public_id, task.c.title, task.c.operator_id, task.c.options)
        .join(task, task.c.id == item.c.task_id)
        .where(item.c.task_id.in_(conn.scalars(scheduled).all()), item.c.product_key == key)
    )
    return [row for row in conn.execute(query.order_by(item.c.task_id)) if row.status == ItemStatus.STAGING]


def pending(query: Query, *conditions: ColumnElement[bool]) -> Query:
    """Narrow a query of changes to the queue. Left to itself, MySQL may go through all that a task ever changed."""
    hinted = query.with_hint(change, "FORCE INDEX (ix_change_queue)", "mysql")
    return hinted.where(change.c.status == ChangeStatus.PENDING, *conditions)


def with_origin() -> Query:
    origin = (task.c.public_id, task.c.title.label("task_title"), task.c.operator_id)
    return straight_join(
        select(change, *origin, merchant.c.name.label("merchant_name"))
        .join(task, task.c.id == change.c.task_id)
        .join(merchant, merchant.c.id == change.c.merchant_id)
    )
