"""An RQ worker that also sweeps, so that it needs no scheduler beside it."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import jsonschema  # noqa: F401 (it is loaded on first use, which would be in each forked job)
from redis import Redis, RedisError
from rq import Queue, Worker
from rq.job import Job
from rq.serializers import JSONSerializer
from sqlalchemy.exc import DBAPIError

from shelfgate import hosts
from shelfgate.errors import ActionCode
from shelfgate.runner.embedded import is_drained
from shelfgate.runner.sweeper import sweep
from shelfgate.work import Lane
from shelfgate.work.bell import queue
from shelfgate.work.jobs import INSIDE
from shelfgate.work.presence import Presence
from shelfgate_jobs import current_site
from shelfgate_jobs.companion import Companion

log = logging.getLogger(__name__)


class SweepingWorker(Worker):
    def __init__(
        self, connection: Redis, lanes: Sequence[Lane], presence: Presence, companion: Companion, until_drained: bool
    ) -> None:
        queues = [queue(connection, lane) for lane in lanes if lane in INSIDE]
        super().__init__(queues, connection=connection, serializer=JSONSerializer, job_monitoring_interval=5)
        self._lanes, self._presence, self._until_drained = lanes, presence, until_drained
        self._companion = companion
        self.drained = False

    def dequeue_job_and_maintain_ttl(
        self, timeout: int | None, max_idle_time: int | None = None
    ) -> tuple[Job, Queue] | None:
        """Sweep after each job, and each second while there is none."""
        while not (self._stop_requested or self.was_stopped):
            try:
                self._presence.beat()
                self.drained = self._until_drained and is_drained(current_site(), self._lanes)
                if self.drained:
                    break
                sweep(current_site())
                if Lane.OUTSIDE in self._lanes:
                    self._companion.start_if_needed()
            except DBAPIError as error:
                log.warning("the database is away: %s", error.orig)
            if found := super().dequeue_job_and_maintain_ttl(1, max_idle_time=1):
                return found
        return None

    def _shutdown(self) -> None:
        """RQ would raise in an idle worker, perhaps in the middle of a sweep's query. The loop above sees the flag."""
        self._stop_requested = True

    def subscribe(self) -> None:
        """RQ's remote commands go unused, since a job is stopped through its row.

        Their listener is a thread, which is unsafe beside a fork, and sleeps for a minute at a time.
        """

    def main_work_horse(self, *args: Any, **kwargs: Any) -> None:
        current_site().db.after_fork()
        super().main_work_horse(*args, **kwargs)

    @property
    def was_stopped(self) -> bool:
        return self.drained or self._shutdown_requested_date is not None


def work(lanes: Sequence[Lane], *, burst: bool) -> None:
    """RQ leaves its loop on some Redis errors; this one comes back until it is told to stop."""
    site = current_site()
    hosts.join(site)
    presence, companion = Presence(site, lanes), Companion(site)
    try:
        while True:
            try:
                connection = Redis.from_url(site.settings.redis_url or "")
                worker = SweepingWorker(connection, lanes, presence, companion, burst)
                worker.work(logging_level="WARNING")
                if worker.was_stopped:
                    return
            except RedisError as error:
                if burst:
                    raise ActionCode.REDIS_UNAVAILABLE.refusal(cause=str(error)) from None
                log.warning("Redis is away: %s", error)
            time.sleep(1)
    finally:
        companion.stop()
        presence.leave()
