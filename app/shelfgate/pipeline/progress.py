"""How far a task has come, and how fast."""

from dataclasses import dataclass

from shelfgate import clock
from shelfgate.i18n import N_, _
from shelfgate.infra.db import TaskRow
from shelfgate.pipeline.statuses import STOCK_TASKS, Stage, TaskStatus

_LABELS = {
    Stage.QUEUED: N_("Waiting for a worker"),
    Stage.PARSING: N_("Reading the file"),
    Stage.PLANNING: N_("Checking rows"),
    Stage.PLANNED: N_("Checked"),
    Stage.SCHEDULED: N_("Checked, and waiting for its time"),
    Stage.APPLYING: N_("Publishing"),
    Stage.CANCELLING: N_("Cancelling"),
    Stage.DONE: N_("Finished"),
}


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    total: int | None  # unknown while the file is being read
    rows_per_second: float | None


def progress(task: TaskRow) -> Progress:
    """Return the progress of the current stage while work goes on, and of the whole task afterwards."""
    stage, total = Stage(task.current_stage), task.total_count
    left = task.pending_count + (0 if stage == Stage.PLANNING else task.staged_count + task.publishing_count)
    reading = stage in (Stage.QUEUED, Stage.PARSING)
    done = total if reading or stage in (Stage.PLANNED, Stage.SCHEDULED) else total - left
    seconds = task.figures.get("worked_ms", 0) / 1000
    if done < total or reading:
        seconds = (clock.now() - (task.stage_started_at or task.created_at)).total_seconds()
    rate = done / seconds if done and seconds > 0 else None
    return Progress(_label(task), done, None if reading else total, rate)


def _label(task: TaskRow) -> str:
    if task.status == TaskStatus.REVIEWING:
        return _("Waiting for a reviewer")
    if task.current_stage == Stage.PARSING and not task.upload_id and task.task_type not in STOCK_TASKS:
        return _("Collecting the products")
    return _(_LABELS[Stage(task.current_stage)])
