"""A task that is planned now and applied later. Until its time it has one job, which is not due."""

from datetime import datetime
from typing import Any

from shelfgate.infra.jobs import Lease, NewJob
from shelfgate.pipeline import risk, stages
from shelfgate.pipeline.statuses import Stage
from shelfgate.pipeline.task_updates import update_task


def options(run_at: datetime | None) -> dict[str, Any]:
    """Return the task options that schedule a task for `run_at`."""
    return {stages.RUN_AT: run_at.isoformat()} if run_at else {}


def start(lease: Lease) -> None:
    """Begin to apply a scheduled task. Applying checks versions, validates and scores again, however old the plan."""

    def step(task: dict[str, Any]) -> list[NewJob]:
        if task["current_stage"] != Stage.SCHEDULED:
            return []
        risk.recheck_hold(conn, task)
        return stages.begin_applying(task)

    with lease.last_transaction() as conn:
        update_task(conn, lease.task_id, step, is_working=True)
