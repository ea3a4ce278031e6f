"""Ends the rows of a task that is cancelled or refused, and of a batch that failed on every attempt."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from shelfgate import clock
from shelfgate.errors import Problem, RowCode
from shelfgate.infra import dead_letters
from shelfgate.infra.db.tables import change_request, item
from shelfgate.infra.jobs import Lease
from shelfgate.pipeline import stages, staging, tasks
from shelfgate.pipeline.apply.job import approved_in_range
from shelfgate.pipeline.batch_splitting import owned_items
from shelfgate.pipeline.changes import change_requests
from shelfgate.pipeline.dead_letters import create
from shelfgate.pipeline.statuses import UNFINISHED, WAITING, ChangeStatus, ItemStatus
from shelfgate.pipeline.task_updates import TaskUpdates, update_task

_SLICE = 2000


def cancel_slice(lease: Lease) -> None:
    """End a slice of a cancelled or refused task: its changes first, so that none is approved after its rows end."""
    task_id = lease.task_id
    is_open = change_request.c.status.in_((*WAITING, ChangeStatus.APPROVED))
    open_changes = select(change_request).where(is_open, change_request.c.task_id == task_id)
    open_items = select(item.c.item_no, item.c.status).where(item.c.task_id == task_id, item.c.status.in_(UNFINISHED))
    with lease.transaction() as conn:
        if withdrawn := conn.execute(open_changes.limit(_SLICE).with_for_update()).all():
            change_requests.set_status(conn, withdrawn, ChangeStatus.CANCELLED, decided_at=clock.now())
            change_requests.promote_duplicates(conn, withdrawn)
            lease.release(conn)
            return
        updates = TaskUpdates(conn)
        task = tasks.get(conn, task_id)
        reason = (refusal := tasks.refusal_of(task)) or RowCode.CANCELLED.error()
        ending = conn.execute(open_items.limit(_SLICE).with_for_update()).all()
        outcome = ItemStatus.FAILED if refusal else ItemStatus.CANCELLED
        for item_no, status in ending:
            updates.end(task_id, [item_no], ItemStatus(status), outcome, reason)
        if refusal and len(ending) < _SLICE:
            create.post_refusal(conn, task, refusal)
        updates.close()
        lease.end_slice(conn, has_more=len(ending) == _SLICE)


def refuse(lease: Lease, problem: Problem, questions: Sequence[dict[str, Any]] = ()) -> None:
    """End a task whose source cannot be read. Nothing of it has been applied."""
    with lease.last_transaction() as conn:
        update_task(conn, lease.task_id, lambda row: stages.refuse(row, problem.to_json(), questions), is_working=True)


def give_up_batch(lease: Lease, problem: Problem) -> None:
    """Fail the one product that is left of a split batch, as a dead letter."""
    task_id, start, stop = lease.task_id, lease.args["start"], lease.args["stop"]
    with lease.last_transaction() as conn:
        if lease.kind == "plan":
            old, failing = ItemStatus.PENDING, owned_items(conn, task_id, start, stop)
        elif lease.kind == "apply":
            old, staged = ItemStatus.STAGING, staging.in_range(conn, task_id, start, stop)
            failing = {change.key: change.all_items for change in staged}
        else:
            old, staged = ItemStatus.PUBLISHING, approved_in_range(conn, lease)
            failing = {change.key: change.items for change in staged}
            change_requests.set_status(conn, change_requests.fetch(conn, staged, lock=True), ChangeStatus.FAILED)
        updates, task = TaskUpdates(conn), tasks.get(conn, task_id)
        for item_nos in failing.values():
            updates.end(task_id, item_nos, old, ItemStatus.DLQ, problem)
        if lease.kind != "plan":  # a plan's failures get dead letters when it is applied
            failures = [create.build(task, dead_letters.ErrorStage.PUBLISH, problem, key, start) for key in failing]
            create.post(conn, task, failures)
        updates.close(working_on=task_id)
