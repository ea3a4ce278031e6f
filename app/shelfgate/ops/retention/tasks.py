"""Pruning of the raw rows and the staging of finished tasks."""

from sqlalchemy import ColumnElement, Connection, exists, false, func, null, select, update

from shelfgate import clock
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import change_replacement, dead_letter, download, job, sale, staging, task
from shelfgate.ops.downloads import downloads
from shelfgate.ops.retention.state import BLOBS, ROWS, PruningState
from shelfgate.pipeline import raw_rows
from shelfgate.pipeline.statuses import Stage, TaskType

_TASKS_PER_SLICE = 2000
_task = task.c


def prune(state: PruningState) -> bool:
    """Mark old tasks as pruned and then delete their detail, so that no reader takes half of a task for the whole."""
    if state.position.get("marked"):
        _clear_staging(state)
        return False
    with state.site.db.read() as conn:
        unpruned = select(_task.id, _task.finished_at, _task.task_type).where(_task.pruned_at.is_(None))
        page = unpruned.where(_task.id > state.position.get("after", 0)).order_by(_task.id).limit(_TASKS_PER_SLICE)
        found = conn.execute(page).all()
    if not found:
        return True
    old = [row for row in found if row.finished_at and row.finished_at <= state.before]
    # An order system's commands are many, and have no blobs.
    with_blobs = [row.id for row in old if row.task_type != TaskType.STOCK_COMMAND]
    last = with_blobs[BLOBS - 1] if len(with_blobs) > BLOBS else found[-1].id
    ids = [row.id for row in old if row.id <= last]
    with state.transaction() as conn:
        marked = _mark(conn, ids)
        state.position = {"after": last, "marked": marked}
        state.counts.update(tasks=len(marked), tasks_held=len(ids) - len(marked))
        gone = fetch_in(conn, select(_task.public_id), _task.id, set(marked) & set(with_blobs))
    for row in gone:  # a folder that a crash leaves here is pruned as an orphan
        state.site.blobs.delete(raw_rows.folder(row.public_id))
    return False


def _mark(conn: Connection, ids: list[int]) -> list[int]:
    fetch_in(conn, select(_task.id).order_by(_task.id).with_for_update(), _task.id, ids)
    free = sorted(row.id for row in fetch_in(conn, select(_task.id).where(*_nothing_waits()), _task.id, ids))
    conn.execute(update(task).where(_task.id.in_(free)).values(pruned_at=clock.now()))
    conn.execute(update(change_replacement).where(change_replacement.c.task_id.in_(free)).values(payload=None))
    return free


def _nothing_waits() -> list[ColumnElement[bool]]:
    columns, ending = dead_letter.c, job.alias("ending")
    unfinished = _task.pending_count + _task.staged_count + _task.review_count + _task.publishing_count
    # COALESCE hides the index, or the planner might go through all open dead letters for each task.
    is_open = func.coalesce(columns.resolved_at, null()).is_(None)
    # Ending a sale early reads the prices that its rows set.
    may_be_ended = (sale.c.ends_at > clock.now()) | exists().where(ending.c.task_id == sale.c.ending_task_id)
    return [
        _task.current_stage == Stage.DONE,
        _task.is_tallied != false(),
        unfinished == 0,
        ~exists().where(job.c.task_id == _task.id),
        ~exists().where(columns.task_id == _task.id, is_open),
        ~exists().where(columns.retry_task_id == _task.id),
        ~exists().where(download.c.task_id == _task.id, download.c.status == downloads.DownloadStatus.WAITING),
        ~exists().where(sale.c.task_id == _task.id, may_be_ended),
    ]


def _clear_staging(state: PruningState) -> None:
    staged, marked = staging.c, state.position["marked"]
    with state.transaction() as conn:
        places = select(staged.task_id, staged.item_no).where(staged.task_id.in_(marked))
        if found := conn.execute(places.order_by(staged.task_id, staged.item_no).limit(ROWS)).all():
            task_id, item_no = found[-1]
            conn.execute(staging.delete().where(staged.task_id.in_([n for n in marked if n < task_id])))
            conn.execute(staging.delete().where(staged.task_id == task_id, staged.item_no <= item_no))
        if len(found) < ROWS:
            state.position["marked"] = []
