"""Tells a product's rows why it went offline, where the plan could not know: the category may have changed since."""

from collections.abc import Sequence

from sqlalchemy import Connection

from shelfgate.errors import Problem
from shelfgate.pipeline import items
from shelfgate.pipeline.task_updates import TaskUpdates


def tell_reasons(
    conn: Connection, updates: TaskUpdates, task_id: int, offline: Sequence[tuple[Sequence[int], Sequence[Problem]]]
) -> None:
    """`offline` has each product's item numbers with its reasons."""
    noted = items.problems(conn, task_id, (item_no for item_nos, _ in offline for item_no in item_nos))
    for item_nos, reasons in offline:
        told = {problem.code for item_no in item_nos for problem in noted[item_no]}
        updates.note(task_id, item_nos[0], [reason for reason in reasons if reason.code not in told])
