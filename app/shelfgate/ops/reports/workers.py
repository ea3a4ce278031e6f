"""The workers, the work that waits for them, and whether anyone is there to do it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, case, func, select

from shelfgate import clock
from shelfgate.channels.status import consumer_statuses
from shelfgate.infra import disk
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import job, task, worker
from shelfgate.infra.jobs import Lane
from shelfgate.infra.jobs.heartbeats import SILENT_AFTER, live_workers

# Workers that start with the console need a moment, as does a command that runs its own jobs.
GRACE = timedelta(seconds=10)
_SHOWN = 100


@dataclass(frozen=True)
class Worker:
    id: str
    lanes: tuple[Lane, ...]
    started_at: datetime | None  # None for a command that runs its own jobs
    heartbeat_at: datetime
    job: Record | None  # the one that it holds

    @property
    def is_alive(self) -> bool:
        return clock.now() - self.heartbeat_at < SILENT_AFTER


@dataclass(frozen=True)
class LaneLoad:
    """The jobs of one lane, by state."""

    due: int = 0
    running: int = 0
    later: int = 0
    due_since: datetime | None = None


def listing(conn: Connection) -> list[Worker]:
    """Return the workers, those alive first. One that stopped in good order is not listed."""
    running = (
        select(job.c.worker_id, job.c.kind, job.c.lane, job.c.heartbeat_at, task.c.public_id, task.c.title)
        .outerjoin(task, task.c.id == job.c.task_id)
        .where(job.c.lease_token.is_not(None), job.c.heartbeat_at > clock.now() - SILENT_AFTER)
    )
    busy = {row.worker_id: row for row in conn.execute(running)}
    workers = []
    for row in conn.execute(select(worker).order_by(worker.c.heartbeat_at.desc()).limit(_SHOWN)):
        held = busy.pop(row.id, None)
        heard_at = max(row.heartbeat_at, held.heartbeat_at) if held else row.heartbeat_at
        workers.append(Worker(row.id, _lanes(row.lanes), row.started_at, heard_at, held))
    workers += [Worker(name, (Lane(held.lane),), None, held.heartbeat_at, held) for name, held in busy.items()]
    return sorted(workers, key=lambda entry: (not entry.is_alive, entry.id))


def loads(conn: Connection) -> dict[Lane, LaneLoad]:
    """Count each lane's jobs. A job whose worker has died is due again once its lease has ended."""
    is_due = job.c.due_at <= clock.now()
    state = case((is_due, "due"), (job.c.lease_token.is_not(None), "running"), else_="later").label("state")
    query = select(job.c.lane, state, func.count(), func.min(job.c.due_at)).group_by(job.c.lane, "state")
    by_lane: dict[Lane, dict[str, int]] = {lane: {} for lane in Lane}
    since = {}
    for lane, name, count, first in conn.execute(query):
        by_lane[Lane(lane)][name] = count
        if name == "due":
            since[lane] = first
    return {lane: LaneLoad(**counts, due_since=since.get(lane)) for lane, counts in by_lane.items()}


def failing(conn: Connection) -> Sequence[Record]:
    """Return the jobs whose last attempt failed, and that will be tried again."""
    query = select(job.c.kind, job.c.attempts, job.c.last_error, job.c.due_at, task.c.public_id, task.c.title)
    query = query.outerjoin(task, task.c.id == job.c.task_id).where(job.c.last_error.is_not(None))
    return conn.execute(query.order_by(job.c.id).limit(20)).all()


def waits_for_disk(conn: Connection) -> bool:
    """Return True if the last attempt of some job met a full disk, on whichever host it ran."""
    query = select(job.c.id).where(job.c.last_error.startswith(disk.JOB_ERROR))
    return conn.execute(query.limit(1)).first() is not None


def unattended(conn: Connection, task_id: int | None = None) -> list[Lane]:
    """Return the lanes that have due work, of that task if one is named, and no living worker."""
    alive, overdue = live_workers(conn), clock.now() - GRACE
    lanes_of = {row.id: row.lanes for row in conn.execute(select(worker).where(worker.c.id.in_(alive)))}
    if alive - lanes_of.keys():
        return []  # a command is running jobs itself
    served = {lane for names in lanes_of.values() for lane in _lanes(names)}
    if not (others := [lane for lane in Lane if lane not in served]):
        return []
    due = select(job.c.lane).distinct().where(job.c.lane.in_(others), job.c.due_at <= overdue)
    lanes = sorted(map(Lane, conn.scalars(due if task_id is None else due.where(job.c.task_id == task_id))))
    if lanes or alive or task_id:
        return lanes
    # Only a worker turns waiting events into a job.
    return [Lane.QUICK] if any(not status.paused and status.age > GRACE for status in consumer_statuses(conn)) else []


def _lanes(names: str) -> tuple[Lane, ...]:
    return tuple(Lane[name] for name in names.split(","))
