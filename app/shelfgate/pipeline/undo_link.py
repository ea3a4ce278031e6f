"""The link between an undo and the task that it undoes, and stopping that task when the undo is confirmed."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from shelfgate.errors import HistoryCode
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Record, TaskRow
from shelfgate.infra.db.tables import dead_letter, task
from shelfgate.infra.jobs import NewJob
from shelfgate.pipeline import stages
from shelfgate.pipeline.statuses import Stage, TaskStatus, TaskType
from shelfgate.pipeline.task_updates import TaskUpdates


def undone_id(row: TaskRow | Record) -> int | None:
    """Return the id of the task that `row` undoes, or None if it is no undo."""
    return int(row.options["undoes"]) if row.task_type == TaskType.UNDO else None


def trigger(original: TaskRow, number: int) -> str:
    """Return the trigger id of a task's `number`th undo. It is unique, so two simultaneous clicks make one undo."""
    return f"{original.public_id}/{number}"


def undos_of(conn: Connection, original: TaskRow) -> Sequence[TaskRow]:
    """Return the undos of a task, oldest first."""
    # A range, since SQLite uses no index for LIKE. Digits sort before the colon.
    numbered = task.c.trigger_id.between(trigger(original, 0), f"{original.public_id}/:")
    return conn.execute(select(task).where(task.c.task_type == TaskType.UNDO, numbered).order_by(task.c.id)).all()


def is_outdated(undo: TaskRow, published_now: int) -> bool:
    """Tell whether an unconfirmed undo misses changes that its original has published since."""
    return not undo.confirmed and undo.options["published"] != published_now


def withdraw_on_confirming(conn: Connection, updates: TaskUpdates, actor: Actor, row: TaskRow) -> None:
    """Stop the task that `row` undoes, if it undoes one, in the transaction that confirms it."""

    def step(original: dict[str, Any]) -> list[NewJob]:
        if is_outdated(row, original["success_count"]):
            raise HistoryCode.UNDO_OUTDATED.refusal()
        if not conn.scalar(select(task.c.confirmed).where(task.c.id == row.id)):
            original["undo_status"] = TaskStatus.UNDOING
        if original["current_stage"] in (Stage.DONE, Stage.CANCELLING):
            return []
        # From here on, a publish of one of its changes cannot commit.
        original["cancel_requested"] = True
        about = {"merchant_id": row.merchant_id, "task_id": original["id"], "trace_id": original["trace_id"]}
        audit.record_all(conn, [audit.AuditEntry(actor.name, "task.withdrawn", {"undo": row.public_id}, **about)])
        return stages.begin_cancelling(original)

    if original_id := undone_id(row):
        # Rows that wait for a mapping would otherwise be sent again once it is added.
        held = (dead_letter.c.task_id == original_id) | (dead_letter.c.first_task_id == original_id)
        dead_letters.close(conn, held, dead_letters.DeadLetterStatus.IGNORED, by=actor.name, task=row.public_id)
        updates.on_locked(original_id, step)
