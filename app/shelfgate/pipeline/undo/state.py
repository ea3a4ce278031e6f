"""How far a task is undone, which follows from its undos."""

from collections.abc import Sequence
from typing import Any

from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.jobs import Lease
from shelfgate.pipeline import tasks, undo_link
from shelfgate.pipeline.statuses import Stage, TaskStatus
from shelfgate.pipeline.task_updates import TaskUpdates


def undo_status(undos: Sequence[TaskRow], *, withdrew_rows: bool) -> TaskStatus | None:
    """Return the status that a task's undos, oldest first, give it; None if they took nothing back."""
    confirmed = [undo for undo in undos if undo.confirmed]
    if any(undo.current_stage != Stage.DONE for undo in confirmed):
        return TaskStatus.UNDOING
    took_back = any(undo.success_count for undo in confirmed)
    if confirmed and confirmed[-1].status == TaskStatus.PUBLISHED and (took_back or withdrew_rows):
        return TaskStatus.UNDONE
    return TaskStatus.PARTIAL_UNDONE if took_back else None


def update_original(lease: Lease) -> None:
    """The job that follows the end of an undo, and updates the status of the task that it undid."""
    with lease.last_transaction() as conn:
        original = tasks.get(conn, tasks.get(conn, lease.task_id).options["undoes"])

        def step(locked: dict[str, Any]) -> None:
            locked["undo_status"] = undo_status(
                undo_link.undos_of(conn, original), withdrew_rows=locked["cancel_requested"]
            )

        updates = TaskUpdates(conn)
        updates.on_locked(original.id, step)
        updates.close()
