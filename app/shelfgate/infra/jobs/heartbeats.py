"""Which workers are alive."""

import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from shelfgate import clock
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import job, worker
from shelfgate.infra.jobs.queue import Lane
from shelfgate.infra.site import Site

_BEAT_SECONDS = 5
SILENT_AFTER = timedelta(seconds=20)


def worker_id(pid: int | None = None) -> str:
    return f"{socket.gethostname()[:100]}:{pid or os.getpid()}"


class WorkerHeartbeat:
    """Keeps a worker's row and its heartbeat in the `worker` table."""

    def __init__(self, site: Site, lanes: Sequence[Lane]) -> None:
        self._site = site
        self._row = {"id": worker_id(), "lanes": ",".join(lane.name for lane in lanes), "started_at": clock.now()}
        self._next_beat = 0.0

    def beat(self) -> None:
        if time.monotonic() >= self._next_beat:
            with self._site.db.write() as conn:
                upsert_many(conn, worker, [self._row | {"heartbeat_at": clock.now()}])
            self._next_beat = time.monotonic() + _BEAT_SECONDS

    def leave(self) -> None:
        gone = (worker.c.id == self._row["id"]) | (worker.c.heartbeat_at < clock.now() - timedelta(days=1))
        with suppress(DBAPIError), self._site.db.write() as conn:
            conn.execute(worker.delete().where(gone))


def live_workers(conn: Connection, within: timedelta = SILENT_AFTER) -> set[str]:
    """The workers with a recent heartbeat of their own, or on a job that keeps them busy."""
    since = clock.now() - within
    idle = select(worker.c.id).where(worker.c.heartbeat_at > since)
    busy = select(job.c.worker_id).where(job.c.heartbeat_at > since, job.c.lease_token.is_not(None))
    return set(conn.execute(idle.union(busy)).scalars())


def last_heartbeat(conn: Connection, task_id: int) -> datetime | None:
    """The latest heartbeat of a task's running jobs."""
    return conn.execute(select(func.max(job.c.heartbeat_at)).where(job.c.task_id == task_id)).scalar()
