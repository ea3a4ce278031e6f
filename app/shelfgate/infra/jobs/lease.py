"""Claiming a job, and the fence that keeps a worker who has lost it from writing."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self

from sqlalchemy import Connection, Update, select, update

from shelfgate import clock
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import job
from shelfgate.infra.jobs.queue import Lane, due_jobs
from shelfgate.infra.site import Site

log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """Another worker has the job now, or has finished it."""


class Lease:
    def __init__(self, site: Site, row: Record) -> None:
        self.site = site
        self.job_id: int = row.id
        self.kind: str = row.kind
        self.lane = Lane(row.lane)
        self.task_id: int = row.task_id
        self.is_singleton: bool = row.singleton is not None
        self.args: dict[str, Any] = row.args
        self.checkpoint: dict[str, Any] = row.checkpoint or {}
        self.attempts: int = row.attempts
        self.last_error: str | None = row.last_error
        # Whoever sets `claims_next` must run or release `successor`: the task's next job, claimed as this one ends.
        self.claims_next = False
        self.successor: Lease | None = None
        self._worker_id: str = row.worker_id
        self._is_held = (job.c.id == row.id) & (job.c.lease_token == row.lease_token)

    @classmethod
    def claim(cls, site: Site, job_id: int, worker_id: str) -> Self | None:
        return site.db.transact(cls._take, site, job_id, worker_id)

    @classmethod
    def _take(cls, conn: Connection, site: Site, job_id: int, worker_id: str) -> Self | None:
        """Claim a due job and count the attempt, so that a job which kills its worker also runs out of attempts."""
        due = _extend(site).where(job.c.id == job_id, job.c.due_at <= clock.now())
        held = due.values(lease_token=secrets.token_hex(16), worker_id=worker_id, attempts=job.c.attempts + 1)
        is_taken = conn.execute(held).rowcount
        return cls(site, conn.execute(select(job).where(job.c.id == job_id)).one()) if is_taken else None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction that locks the job's row first. Raises LeaseLost if this worker no longer has the job."""
        with self.site.db.write() as conn:
            if not conn.execute(_extend(self.site).where(self._is_held)).rowcount:
                raise LeaseLost
            yield conn

    @contextmanager
    def last_transaction(self) -> Iterator[Connection]:
        """A fenced transaction that also deletes the job, so the job is done when it commits."""
        with self.transaction() as conn:
            self.finish(conn)
            yield conn
            due = due_jobs(conn, self.lane, 1, self.task_id) if self.claims_next else ()
            successor = self._take(conn, self.site, due[0].id, self._worker_id) if due else None
        self.successor = successor

    def finish(self, conn: Connection) -> None:
        conn.execute(job.delete().where(self._is_held))

    def end_slice(self, conn: Connection, *, has_more: bool) -> None:
        """Release the job for its next slice, or finish it after the last."""
        return self.release(conn) if has_more else self.finish(conn)

    def save(self, conn: Connection, checkpoint: dict[str, Any]) -> None:
        """Store a checkpoint. Progress resets the count of attempts."""
        conn.execute(update(job).where(self._is_held).values(checkpoint=checkpoint, attempts=1))

    def reload(self) -> None:
        """Read the checkpoint again, before another try under the same lease."""
        with self.site.db.read() as conn:
            row = conn.execute(select(job.c.checkpoint).where(self._is_held)).first()
        if row is None:
            raise LeaseLost
        self.checkpoint = row.checkpoint or {}

    def release(self, conn: Connection, *, seconds: float = 0, attempts: int = 0, error: str | None = None) -> None:
        """Give the job back to the queue. It runs again after the jobs that are due, or after `seconds`."""
        unclaim = update(job).where(self._is_held).values(lease_token=None, rung_at=None)
        due_at = clock.now() + timedelta(seconds=seconds)
        conn.execute(unclaim.values(attempts=attempts, last_error=error, due_at=due_at))

    @contextmanager
    def keep_alive(self) -> Iterator[None]:
        """Renew the lease from a thread, so that it lapses only when the process is dead or frozen."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(min(self.site.settings.lease_seconds / 3, 5)):
                try:
                    with self.transaction():
                        pass
                except LeaseLost:
                    return
                except Exception as error:
                    log.warning("could not renew the lease of job %s: %s", self.job_id, error)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def release_worker_leases(conn: Connection, worker_id: str, lane: Lane) -> None:
    """End a stopping worker's leases in a lane. The attempts that it breaks off are not counted."""
    held = update(job).where(job.c.lane == lane, job.c.worker_id == worker_id, job.c.lease_token.is_not(None))
    conn.execute(held.values(lease_token=None, due_at=clock.now(), attempts=job.c.attempts - 1))


def _extend(site: Site) -> Update:
    now = clock.now()
    return update(job).values(heartbeat_at=now, due_at=now + timedelta(seconds=site.settings.lease_seconds))
