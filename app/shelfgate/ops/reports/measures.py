"""What one task adds to the figures of its day. Pure."""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import date, datetime
from zoneinfo import ZoneInfo

from shelfgate.infra.db import TaskRow
from shelfgate.pipeline import figures, stages
from shelfgate.pipeline.statuses import TaskType
from shelfgate.pipeline.summary import row_counts

QUEUE_MS = "queue_ms"
DURATION_MS = "duration_ms"
TIMED = (QUEUE_MS, DURATION_MS)  # a day keeps how these are spread, as well as their sum
ERROR = "error:"
CONFLICTS = f"{ERROR}VERSION_CONFLICT"
_CANCELLED = f"{ERROR}CANCELLED"

_AS_COUNTED = (*figures.FAULTS, *figures.CHANGES, figures.REVIEW_MS, figures.ERROR_DOWNLOADS)


def day_of(task: TaskRow, zone: ZoneInfo) -> date:
    """Return the day on which a task was sent, or for which it was scheduled."""
    moment: datetime = max(task.created_at, stages.run_at(task.options) or task.created_at)
    return moment.astimezone(zone).date()


def of_task(task: TaskRow) -> dict[str, int]:
    """Return a task's measures. An unconfirmed task adds none, and neither does an order's lock or sale."""
    if not task.confirmed or task.routine:
        return {}
    counted = {
        "tasks": 1,
        "rows": task.total_count,
        "published": task.success_count,
        "unchanged": task.skipped_count,
        "review": task.review_count,
        "failed": row_counts(task).failed,
        "rollbacks": int(task.task_type in (TaskType.ROLLBACK, TaskType.UNDO) and task.success_count > 0),
        **{name: n for name, n in task.figures.items() if name in _AS_COUNTED or name.startswith(ERROR)},
    }
    measures = {name: value for name, value in counted.items() if value and name != _CANCELLED}
    if figures.QUEUED_MS in task.figures:
        measures[QUEUE_MS] = task.figures[figures.QUEUED_MS]
    if "applied" in task.figures:
        waited = figures.milliseconds(task.created_at, task.started_at or task.created_at)
        measures[DURATION_MS] = waited + task.figures.get("worked_ms", 0)
    return measures


def counts_of(measure: str, value: int) -> dict[str, int]:
    """Return what one entry adds to its day's counts."""
    return {measure: value, f"{measure}@{bucket(value)}": 1} if measure in TIMED else {measure: value}


def bucket(milliseconds: int) -> int:
    """Round a time up to two significant digits, so that a day has a few hundred different times at most."""
    step: int = 10 ** max(len(str(milliseconds)) - 2, 0)
    return -(-milliseconds // step) * step


def spread(counts: Mapping[str, int], measure: str) -> Counter[int]:
    """Return how many tasks took each time."""
    prefix = f"{measure}@"
    return Counter({int(name.removeprefix(prefix)): n for name, n in counts.items() if name.startswith(prefix)})


def percentile(times: Counter[int], percent: int) -> int | None:
    """Return a percentile by nearest rank."""
    rank = math.ceil(times.total() * percent / 100)
    for time in sorted(times):
        rank -= times[time]
        if rank <= 0:
            return time
    return None
