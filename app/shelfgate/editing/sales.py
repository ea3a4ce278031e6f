"""Sales: the bulk edits that gave prices a window, and ending one early as a whole."""

from contextlib import suppress
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, FromClause, exists, select, update

from shelfgate import catalog, clock
from shelfgate.accounts import Actor, audit
from shelfgate.db import Page, Query, Record, page_of
from shelfgate.db.tables import item, merchant, sale, task
from shelfgate.editing import bulk
from shelfgate.editing.operations import end_sale, left_on_sale
from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.site import Site
from shelfgate.supply import rows, tasks
from shelfgate.supply.edits import Edit
from shelfgate.supply.stages import BATCH
from shelfgate.supply.statuses import ItemStatus, Stage, TaskType
from shelfgate.work import Lease, NewJob, enqueue, ring


class State(StrEnum):
    UNCONFIRMED = "unconfirmed"
    WAITING = "waiting"  # nothing is published yet
    UPCOMING = "upcoming"
    RUNNING = "running"
    ENDING = "ending"
    PARTLY_ENDED = "partly_ended"  # some of the task that should end it failed, or was undone
    ENDED = "ended"
    UNDONE = "undone"
    OVER = "over"
    NEVER = "never"


MAY_END = (State.WAITING, State.UPCOMING, State.RUNNING, State.PARTLY_ENDED)


def state(row: Record, now: datetime) -> State:
    """Of a row from `listing` or `find`."""
    if row.ending_stage and row.ending_stage != Stage.DONE:
        return State.ENDING
    if row.ended_at:
        return State.PARTLY_ENDED if row.ending_failures and now < row.ends_at else State.ENDED
    if row.current_stage == Stage.DONE and not row.success_count:
        return State.NEVER
    if row.is_undone:
        return State.UNDONE
    if now >= row.ends_at:
        return State.OVER
    if not row.success_count:
        return State.WAITING if row.confirmed else State.UNCONFIRMED
    return State.RUNNING if now >= row.starts_at else State.UPCOMING


def listing(conn: Connection, actor: Actor, after: int | None = None) -> Page:
    """Without the previews that were discarded."""
    query = _with_tasks().where(actor.sees(sale.c.merchant_id), task.c.confirmed | ~task.c.cancel_requested)
    return page_of(conn, query, sale.c.task_id, after, newest_first=True)


def find(conn: Connection, task_id: int) -> Record | None:
    return conn.execute(_with_tasks().where(sale.c.task_id == task_id)).first()


def end_early(site: Site, actor: Actor, began: Record) -> Record | None:
    """Withdraw what still waits, and return the task that ends the rest, if any of it was published."""
    rows.refuse_if_pruned(began)  # it is over, then
    # First, so that the products which the sale has reached can no longer become more.
    with suppress(Refusal):  # it has nothing left to withdraw
        tasks.cancel(site, actor, began)

    def work(conn: Connection) -> Record | None:
        mine = sale.c.task_id == began.id
        row = conn.execute(select(sale).where(mine).with_for_update()).one()
        ending = tasks.get(conn, row.ending_task_id) if row.ending_task_id else None
        unfinished = select(_left_some(task)).where(task.c.id == row.ending_task_id, task.c.current_stage == Stage.DONE)
        if row.ended_at and not conn.scalar(unfinished):
            return ending
        if published := tasks.get(conn, began.id).success_count:
            title = _("End early: %(title)s", title=began.title)
            new = tasks.NewTask(TaskType.OPS_EDIT, began.merchant_id, title, options={"ends_sale": began.public_id})
            ending, _is_new = tasks.create(conn, actor, new)
            enqueue(conn, [NewJob("end_sale", bulk.lane_for(published), ending.id)])
        ended = {"ended_at": clock.now(), "ended_by": actor.name, "ending_task_id": ending.id if ending else None}
        conn.execute(update(sale).where(mine).values(ended))
        audit.record_all(conn, [audit.task_entry(began, actor.name, "sale.ended")])
        return ending

    ending = site.db.transact(work)
    ring(site)
    return ending


def end_slice(lease: Lease) -> None:
    site = lease.site
    with site.db.read() as conn:
        ending = tasks.get(conn, lease.task_id)
        began = tasks.named(conn, ending.options["ends_sale"])
        published = select(item.c.item_no, item.c.product_key).where(
            item.c.task_id == began.id,
            item.c.status == ItemStatus.SUCCESS,
            item.c.item_no > lease.checkpoint.get("after", -1),
        )
        found = conn.execute(published.order_by(item.c.item_no).limit(BATCH)).all()
        given = rows.load(site.blobs, began, (row.item_no for row in found))
        lives = bulk.in_parts(
            lambda keys: catalog.by_key(conn, began.merchant_id, keys), [r.product_key for r in found]
        )
        batch = [_ending(live, Edit.from_json(given[row.item_no])) for row, live in zip(found, lives, strict=True)]
    bulk.add_slice(lease, ending, batch, found[-1].item_no if found else None)


def _ending(live: catalog.Live, began: Edit) -> Edit:
    patch = end_sale(live.product, began.patch)
    warnings = left_on_sale(live.product, began.patch, patch, clock.now())
    return Edit(live.product.key, live.version, patch, warnings=warnings)


def _left_some(ending: FromClause) -> ColumnElement[bool]:
    """Undoing the task that ended a sale brings the sale back, too."""
    return (ending.c.failed_count > 0) | ending.c.cancel_requested | ending.c.refusal.is_not(None) | _undone(ending, 1)


def _undone(original: FromClause, at_least: ColumnElement[int] | int) -> ColumnElement[bool]:
    undo, name = task.alias(), original.c.public_id
    return exists().where(
        undo.c.task_type == TaskType.UNDO,
        undo.c.trigger_id.between(name + "/0", name + "/:"),  # as `undo.link` names them
        undo.c.success_count >= at_least,
        undo.c.success_count > 0,
    )


def _with_tasks() -> Query:
    ending = task.alias("ending")
    shown = ("public_id", "title", "operator_id", "confirmed", "current_stage", "success_count", "review_count")
    left_some, is_undone = _left_some(ending), _undone(task, task.c.success_count)
    return (
        select(sale, *(task.c[name] for name in shown), merchant.c.name.label("merchant_name"))
        .add_columns(ending.c.public_id.label("ending_id"), ending.c.current_stage.label("ending_stage"))
        .add_columns(left_some.label("ending_failures"), is_undone.label("is_undone"))
        .join(task, task.c.id == sale.c.task_id)
        .join(merchant, merchant.c.id == sale.c.merchant_id)
        .outerjoin(ending, ending.c.id == sale.c.ending_task_id)
    )
