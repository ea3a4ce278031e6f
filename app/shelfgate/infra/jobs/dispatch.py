"""Tells RQ which job rows are due. Redis holds nothing else, and without it the workers poll."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection, update

from shelfgate import clock
from shelfgate.infra.db.tables import job
from shelfgate.infra.jobs.broker import broker_at
from shelfgate.infra.jobs.queue import INSIDE_LANES, Lane, due_jobs
from shelfgate.infra.site import Site

if TYPE_CHECKING:
    from redis import Redis
    from rq import Queue

T = TypeVar("T")

# Only the head of each lane is in Redis; the next jobs are sent as these finish.
_HEAD = 16
_RESEND_AFTER = timedelta(seconds=3)
_LONGEST_JOB_SECONDS = 6 * 3600


def queue(connection: Redis, lane: Lane) -> Queue:
    from rq import Queue
    from rq.serializers import JSONSerializer

    return Queue(f"shelfgate-{lane.name.lower()}", connection=connection, serializer=JSONSerializer)


def transact_and_notify(site: Site, work: Callable[[Connection], T]) -> T:
    """Run `work`, which may enqueue jobs, in a transaction, and tell the workers once it has committed."""
    result = site.db.transact(work)
    notify_workers(site)
    return result


def notify_workers(site: Site) -> None:
    """Send RQ the due jobs, after a commit that enqueued some. Without Redis this does nothing: workers poll."""

    def notify_lanes(redis: Redis) -> None:
        for lane in INSIDE_LANES:  # the threads of the outside lane poll
            _notify_lane(site, lane, queue(redis, lane))

    if site.settings.redis_url:
        broker_at(site.settings.redis_url).attempt(notify_lanes)


def _notify_lane(site: Site, lane: Lane, rq_queue: Queue) -> None:
    now = clock.now()
    due = site.db.fetch(due_jobs, lane, _HEAD)
    # A job that was sent and is still due has either lost its message or is waiting its turn.
    lost = bool(due) and rq_queue.is_empty()
    ids = [row.id for row in due if not row.rung_at or (lost and now - row.rung_at > _RESEND_AFTER)]
    if not ids:
        return
    mark = update(job).where(job.c.id.in_(ids), job.c.due_at <= now).values(rung_at=now)
    site.db.transact(lambda conn: conn.execute(mark))
    options = {"timeout": _LONGEST_JOB_SECONDS, "result_ttl": 0, "failure_ttl": 3600}
    rq_queue.enqueue_many([rq_queue.prepare_data("shelfgate_jobs.run", (i,), **options) for i in ids])  # type: ignore[arg-type]
