"""Starts an undo, and lists the later edits that it keeps."""

from sqlalchemy import Connection, func, select

from shelfgate.errors import HistoryCode, Problem, StockCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Page, TaskRow, page_of
from shelfgate.infra.db.tables import validation_result as result
from shelfgate.infra.jobs import NewJob, enqueue, transact_and_notify
from shelfgate.infra.site import Site
from shelfgate.pipeline import tasks, undo_link
from shelfgate.pipeline.stages import lane_for
from shelfgate.pipeline.statuses import BUSY, STOCK_TASKS, Stage, TaskType

_SPARED = result.c.code.in_((HistoryCode.LATER_EDIT_SPARED.name, HistoryCode.LATER_COUNT_SPARED.name))


def refusal_reason(task: TaskRow) -> Problem | None:
    """The reason why the task cannot be undone now, if there is one."""
    if task.task_type == TaskType.UNDO:
        return HistoryCode.UNDO_OF_UNDO.error()
    if task.task_type in STOCK_TASKS:
        return StockCode.STOCK_NOT_UNDONE.error()
    if task.status in BUSY:
        return HistoryCode.UNDO_TOO_EARLY.error()
    if not task.confirmed or task.current_stage not in (Stage.APPLYING, Stage.DONE):
        return HistoryCode.NOTHING_TO_UNDO.error()
    return None


def is_open(undo: TaskRow) -> bool:
    return undo.current_stage not in (Stage.DONE, Stage.CANCELLING)


def start(site: Site, actor: Actor, task: TaskRow) -> TaskRow:
    """Return the task's undo that is under way, or else start one, which stops at its plan until `tasks.confirm`."""
    with site.db.read() as conn:
        published, undos = tasks.get(conn, task.id).success_count, undo_link.undos_of(conn, task)
    for preview in undos:
        if is_open(preview) and undo_link.is_outdated(preview, published):
            tasks.cancel(site, actor, preview)

    def work(conn: Connection) -> TaskRow:
        original, earlier = tasks.get(conn, task.id), undo_link.undos_of(conn, task)
        if earlier and is_open(earlier[-1]):
            return earlier[-1]
        if problem := refusal_reason(original):
            raise problem.code.refusal()
        new = tasks.NewTask(
            TaskType.UNDO,
            original.merchant_id,
            _("Undo of %(title)s", title=original.title),
            original.category_code,
            options={"undoes": original.id, "published": original.success_count, "waiting": original.review_count},
            trigger_id=undo_link.trigger(original, len(earlier) + 1),
            confirmed=False,
        )
        undo, is_new = tasks.create(conn, actor, new)
        if is_new:
            audit.record_all(conn, [audit.task_entry(original, actor.name, "task.undo_started", undo=undo.public_id)])
            enqueue(conn, [NewJob("undo", lane_for(original.total_count), undo.id)])
        return undo

    return transact_and_notify(site, work)


def spared(conn: Connection, undo: TaskRow, after: int | None = None, size: int = 50) -> Page:
    """A page of the warnings that name each later edit and count that the undo keeps."""
    return page_of(conn, select(result).where(result.c.task_id == undo.id, _SPARED), result.c.id, after, size=size)


def count_spared(conn: Connection, undo: TaskRow) -> int:
    return conn.execute(select(func.count()).where(result.c.task_id == undo.id, _SPARED)).scalar_one()
