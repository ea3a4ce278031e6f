"""How far a task is undone, which follows from its undos."""

from collections.abc import Sequence
from typing import Any

from shelfgate.infra.db import TaskRow
from shelfgate.infra.jobs import Lease
from shelfgate.pipeline import tasks, undo_link
from shelfgate.pipeline.statuses import Stage, TaskStatus
from shelfgate.pipeline.task_updates import update_task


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
    """Update the status of the task that a finished undo undid."""
    with lease.last_transaction() as conn:
        original = tasks.get(conn, tasks.get(conn, lease.task_id).options["undoes"])

        def step(locked: dict[str, Any]) -> None:
            undos = undo_link.undos_of(conn, original)
            locked["undo_status"] = undo_status(undos, withdrew_rows=locked["cancel_requested"])

        update_task(conn, original.id, step)
