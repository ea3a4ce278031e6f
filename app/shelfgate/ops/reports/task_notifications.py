"""What has happened to a user's tasks since they last looked at each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import TaskRow, upsert_many
from shelfgate.infra.db.tables import merchant, task, task_sighting
from shelfgate.infra.site import Site
from shelfgate.pipeline.statuses import BUSY, TaskType, cancelled_rows, replaced_rows

_LATEST = 200  # of the user's tasks


class TaskState(NamedTuple):
    status: str = ""
    published: int = 0
    unchanged: int = 0
    review: int = 0
    failed: int = 0  # with the cancelled rows, as `unchanged` is with the replaced ones
    undone: int = 0  # products, by someone else


@dataclass(frozen=True)
class TaskNotification:
    task: TaskRow
    seen: TaskState
    now: TaskState

    def more(self, name: str) -> int:
        """Return how much a count has grown since the author saw it, with replaced and cancelled rows apart."""
        whole = {"replaced": "unchanged", "cancelled": "failed"}.get(name, name)
        growth = max(int(getattr(self.now, whole) - getattr(self.seen, whole)), 0)
        # A task's other rows end before any is cancelled, and before any is replaced.
        late = {"unchanged": replaced_rows, "failed": cancelled_rows}.get(whole)
        part = min(growth, late(self.task.figures)) if late else 0
        return part if name != whole else growth - part


def for_user(conn: Connection, actor: Actor) -> list[TaskNotification]:
    """Return the changes in a user's uploads, and in other tasks whose page they have opened, newest first."""
    latest = select(task.c.id).where(task.c.operator_id == actor.name).order_by(task.c.id.desc()).limit(_LATEST)
    followed = task.c.upload_id.is_not(None) | task_sighting.c.seen.is_not(None)
    return _changed(conn, task.c.id.in_(conn.scalars(latest).all()), followed, actor.sees(task.c.merchant_id))


def record_view(site: Site, actor: Actor, row: TaskRow) -> None:
    """Record that the user sees this task's page."""
    if row.operator_id == actor.name:
        notifications = site.db.fetch(_changed, task.c.id == row.id)
        # What has happened since `row` was read is not on their page.
        if notifications and notifications[0].now[:-1] == _state(row, 0)[:-1]:
            site.db.transact(mark_seen, notifications)


def mark_seen(conn: Connection, notifications: Sequence[TaskNotification]) -> None:
    rows = [{"task_id": notification.task.id, "seen": list(notification.now)} for notification in notifications]
    upsert_many(conn, task_sighting, rows[::-1])  # by ascending id, so that locks come in order


def _changed(conn: Connection, *conditions: ColumnElement[bool]) -> list[TaskNotification]:
    """Return the tasks that changed since they were seen, without busy ones, and without previews unless refused."""
    undo = task.alias("undo")
    undone = select(func.sum(undo.c.success_count)).where(
        undo.c.task_type == TaskType.UNDO,
        undo.c.trigger_id.between(task.c.public_id + "/0", task.c.public_id + "/:"),  # as `undo.link` names them
        undo.c.operator_id != task.c.operator_id,
    )
    shown = ("id", "public_id", "title", "status", "figures", "created_at")
    counts = ("success_count", "skipped_count", "review_count", "failed_count")
    query = (
        select(*(task.c[name] for name in shown + counts), task_sighting.c.seen, merchant.c.name.label("merchant_name"))
        .add_columns(undone.scalar_subquery().label("undone"))
        .join(merchant, merchant.c.id == task.c.merchant_id)
        .outerjoin(task_sighting, task_sighting.c.task_id == task.c.id)
        .where(*conditions, task.c.status.not_in(BUSY), task.c.confirmed | task.c.refusal.is_not(None))
    )
    rows = conn.execute(query.order_by(task.c.id.desc()))
    states = (TaskNotification(row, TaskState(*row.seen or ()), _state(row, int(row.undone or 0))) for row in rows)
    return [notification for notification in states if notification.seen != notification.now]


def _state(row: TaskRow, undone: int) -> TaskState:
    return TaskState(row.status, row.success_count, row.skipped_count, row.review_count, row.failed_count, undone)
