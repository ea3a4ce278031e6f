"""Tells RQ which job rows are due. Redis holds nothing else, and without it the workers poll."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection, update

from shelfgate import clock
from shelfgate.infra.db.tables import job
from shelfgate.infra.jobs.broker import broker_at
from shelfgate.infra.jobs.queue import INSIDE, Lane, due_jobs
from shelfgate.infra.site import Site

if TYPE_CHECKING:
    from redis import Redis
    from rq import Queue

# Only the head of each lane is in Redis; every finished job rings for the next ones.
_HEAD = 16
_RING_AGAIN_AFTER = timedelta(seconds=3)
_LONGEST_JOB_SECONDS = 6 * 3600


def queue(connection: Redis, lane: Lane) -> Queue:
    from rq import Queue
    from rq.serializers import JSONSerializer

    return Queue(f"shelfgate-{lane.name.lower()}", connection=connection, serializer=JSONSerializer)


def notify_workers(site: Site) -> None:
    """Call after a commit that enqueued jobs. Without Redis the workers poll, and this does nothing."""

    def ring_lanes(redis: Redis) -> None:
        for lane in INSIDE:  # the threads of the outside lane poll
            _ring_lane(site, lane, queue(redis, lane))

    if site.settings.redis_url:
        broker_at(site.settings.redis_url).attempt(ring_lanes)


def _ring_lane(site: Site, lane: Lane, rq_queue: Queue) -> None:
    now = clock.now()
    with site.db.read() as conn:
        due = due_jobs(conn, lane, _HEAD)
    # A job that was rung and is still due has either lost its message or is waiting its turn.
    lost = bool(due) and rq_queue.is_empty()
    ids = [row.id for row in due if not row.rung_at or (lost and now - row.rung_at > _RING_AGAIN_AFTER)]
    if not ids:
        return

    def mark(conn: Connection) -> None:
        conn.execute(update(job).where(job.c.id.in_(ids), job.c.due_at <= now).values(rung_at=now))

    site.db.transact(mark)
    options = {"timeout": _LONGEST_JOB_SECONDS, "result_ttl": 0, "failure_ttl": 3600}
    rq_queue.enqueue_many([rq_queue.prepare_data("shelfgate_jobs.run", (i,), **options) for i in ids])  # type: ignore[arg-type]
