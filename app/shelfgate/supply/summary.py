"""A task in a few numbers, for scripts."""

from typing import Any

from shelfgate.db import Record
from shelfgate.supply.impact.kinds import change_counts
from shelfgate.supply.risk import hold_sentence
from shelfgate.supply.statuses import Stage, task_status


def summary(task: Record) -> dict[str, Any]:
    return {
        "task_id": task.public_id,
        "status": task.status,
        "dialect": task.dialect,
        "total": task.total_count,
        "published": task.success_count,
        "unchanged": task.skipped_count,
        "in_review": task.review_count,
        "failed": task.failed_count,
        "warnings": task.warning_count,
        "working": task.pending_count + task.staged_count + task.publishing_count,
        "trace_id": task.trace_id,
        "changes": [
            {"kind": one.kind.name.lower(), "count": one.size, "largest_percent": one.largest_percent, "text": one.text}
            for one in change_counts(task.figures)
        ],
        "held": None if task.approve_all else hold_sentence(task),
    }


def rows_to_review(task: Record) -> int:
    """How many rows of a plan would wait for a reviewer."""
    if task.approve_all:
        return 0
    return int(task.staged_count if task.held_by_rule else task.figures.get("plan:review", 0))


def forecast(task: Record) -> dict[str, Any]:
    """The summary that a planned task would have if it were confirmed now."""
    waiting = rows_to_review(task)
    outcome = {"staged_count": 0, "review_count": waiting, "current_stage": Stage.APPLYING}
    status = task_status(task._asdict() | outcome)
    counts = {"published": task.staged_count - waiting, "in_review": waiting, "working": 0}
    return summary(task) | counts | {"status": status.value}
