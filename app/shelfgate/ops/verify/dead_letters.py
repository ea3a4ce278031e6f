"""Checks of dead letters."""

from collections.abc import Iterator

from sqlalchemy import Connection, exists, select

from shelfgate.infra.db.tables import dead_letter, job, task
from shelfgate.infra.dead_letters import IS_OPEN, OPEN
from shelfgate.pipeline.statuses import Stage


def none_stranded(conn: Connection) -> Iterator[str]:
    columns = dead_letter.c
    for row in conn.execute(select(columns.id, columns.status).where(columns.status.in_(OPEN) != IS_OPEN).limit(100)):
        yield f"dead letter {row.id}: the status {row.status} disagrees with its time of closing"
    ended = (task.c.id == columns.retry_task_id) & (task.c.current_stage == Stage.DONE)
    waiting = select(columns.id, task.c.public_id).join(task, ended).where(~exists().where(job.c.task_id == task.c.id))
    for row in conn.execute(waiting.limit(100)):
        yield f"dead letter {row.id} waits for task {row.public_id}, which has ended"
