"""Jobs that wait for other people's servers. They run on threads, so that none holds up its worker or another."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from shelfgate.infra.jobs import Lane, notify_workers
from shelfgate.infra.jobs.heartbeats import worker_id
from shelfgate.infra.jobs.lease import release_worker_leases
from shelfgate.infra.jobs.queue import due_jobs
from shelfgate.infra.site import Site
from shelfgate.worker.execute import run_job

log = logging.getLogger(__name__)

THREADS = 16
_GRACE_SECONDS = 1


class OutsideThreads:
    """The threads of the outside lane. Each lives while it finds due jobs, also when its worker is busy."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._threads: list[threading.Thread] = []
        self._stopping = False
        self.job_finished = threading.Event()

    def fill(self) -> None:
        self._threads = [thread for thread in self._threads if thread.is_alive()]
        for job_id in self._due(THREADS - len(self._threads)):
            self._threads.append(threading.Thread(target=self._work, args=(job_id,), daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        """Wait a moment for the jobs, then release the rest, so that another worker need not wait for their leases."""
        self._stopping, deadline = True, time.monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        if any(thread.is_alive() for thread in self._threads):
            with suppress(DBAPIError):  # the leases would lapse by themselves, only later
                self._site.db.transact(lambda conn: release_worker_leases(conn, worker_id(), Lane.OUTSIDE))

    def _due(self, limit: int) -> list[int]:
        return [job.id for job in self._site.db.fetch(due_jobs, Lane.OUTSIDE, limit)]

    def _work(self, first: int) -> None:
        due = [first]
        try:
            while not self._stopping and any(run_job(self._site, job_id) for job_id in due):
                notify_workers(self._site)
                self.job_finished.set()
                due = self._due(4)
        except DBAPIError as error:
            log.warning("the database is away: %s", error.orig)
