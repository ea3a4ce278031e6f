"""Checks of tasks, their items and dead letters."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sqlalchemy import Connection, exists, func, select

from shelfgate.infra.db.tables import change_request, dead_letter, item, job, task, validation_result
from shelfgate.infra.dead_letters import IS_OPEN, OPEN
from shelfgate.pipeline import items
from shelfgate.pipeline.statuses import BUSY, COUNTERS, WAITING, Stage, TaskStatus, task_status


def counts(conn: Connection) -> Iterator[str]:
    actual: dict[int, Counter[str]] = defaultdict(Counter)
    by_status = select(item.c.task_id, item.c.status, func.count()).group_by(item.c.task_id, item.c.status)
    for task_id, status, rows in conn.execute(by_status):
        actual[task_id].update({COUNTERS.get(status, "unknown"): rows, "total_count": rows})
    for row in conn.execute(select(task)):
        for name in ("total_count", *dict.fromkeys(COUNTERS.values())):
            if getattr(row, name) != actual[row.id][name]:
                yield f"task {row.public_id}: {name} is {getattr(row, name)}, and its items give {actual[row.id][name]}"
        if row.status != task_status(row._asdict()):
            yield f"task {row.public_id}: the status {row.status} does not follow from its items"


def reasons(conn: Connection) -> Iterator[str]:
    result = validation_result.c
    # As NOT EXISTS, MySQL reads all of a task's results for each item while its statistics are stale.
    explained = select(result.task_id, result.item_no).where(~result.is_warning).distinct().subquery()
    unexplained = (
        select(task.c.public_id, item.c.row_no)
        .join_from(item, task, task.c.id == item.c.task_id)
        .outerjoin(explained, (explained.c.task_id == item.c.task_id) & (explained.c.item_no == item.c.item_no))
        .where(items.OUTCOMES["failed"], explained.c.task_id.is_(None))
    )
    for row in conn.execute(unexplained.limit(100)):
        yield f"task {row.public_id}: row {row.row_no} failed without a reason"


def nothing_stranded(conn: Connection) -> Iterator[str]:
    has_job = exists().where(job.c.task_id == task.c.id)
    for row in conn.execute(select(task.c.public_id).where(task.c.status.in_((*BUSY, TaskStatus.SCHEDULED)), ~has_job)):
        yield f"task {row.public_id} has work left and no job"
    change = change_request.c
    waiting = select(func.coalesce(func.sum(change.row_count), 0)).where(
        change.status.in_(WAITING), change.task_id == task.c.id
    )
    unmatched = (task.c.review_count != waiting.scalar_subquery()) & ~task.c.cancel_requested
    for row in conn.execute(select(task.c.public_id).where(unmatched)):
        yield f"task {row.public_id}: its rows in review are not those of its waiting changes"


def dead_letters(conn: Connection) -> Iterator[str]:
    columns = dead_letter.c
    for row in conn.execute(select(columns.id, columns.status).where(columns.status.in_(OPEN) != IS_OPEN).limit(100)):
        yield f"dead letter {row.id}: the status {row.status} disagrees with its time of closing"
    ended = (task.c.id == columns.retry_task_id) & (task.c.current_stage == Stage.DONE)
    waiting = select(columns.id, task.c.public_id).join(task, ended).where(~exists().where(job.c.task_id == task.c.id))
    for row in conn.execute(waiting.limit(100)):
        yield f"dead letter {row.id} waits for task {row.public_id}, which has ended"
