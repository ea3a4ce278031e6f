"""Running one job, and what follows when it fails."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from shelfgate import i18n
from shelfgate.errors import RowCode
from shelfgate.infra import disk, logs
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.infra.db import is_transient, retrying
from shelfgate.infra.db.tables import task
from shelfgate.infra.jobs import Lane, Lease, LeaseLost
from shelfgate.infra.jobs.heartbeats import worker_id
from shelfgate.infra.site import Site
from shelfgate.pipeline import batch_splitting
from shelfgate.pipeline.task_updates import TaskStopped
from shelfgate.worker.registry import Handler, handler_for

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
_SPLIT_AFTER = 2  # attempts that ended with a dead worker
_OUTAGE_SECONDS = 3
_LONGEST_PAUSE = 300

_stops_at_full_disk = ContextVar("stops_at_full_disk", default=False)


@contextmanager
def stopping_at_full_disk() -> Iterator[None]:
    """Within the block, release a job that meets a full disk and raise `DiskFull`, for a command that is waited for.

    Outside it, as in a worker, the job waits until there is room.
    """
    token = _stops_at_full_disk.set(True)
    try:
        yield
    finally:
        _stops_at_full_disk.reset(token)


def run_job(site: Site, job_id: int, worker: str | None = None) -> bool:
    """Claim and run a job. Return False if it is done, is not due, or is another worker's."""
    if lease := Lease.claim(site, job_id, worker or worker_id()):
        _run_logged(lease)
    return lease is not None


def run_chain(site: Site, job_id: int, between: Callable[[], None]) -> bool:
    """Run a job as `run_job` does, and on SQLite also its task's next batches. `between` is called after each.

    A separate claim would wait for another process's batch, and both would then compute and write in step
    instead of in turns.
    """
    lease = Lease.claim(site, job_id, worker_id())
    if lease is None:
        return False
    while lease:
        lease.claims_next = site.db.is_sqlite and lease.lane == Lane.BULK
        try:
            _run_logged(lease)
            between()
        except BaseException:
            if lease.successor:
                _release_uncounted(lease.successor)
            raise
        lease = lease.successor
    return True


def _run_logged(lease: Lease) -> None:
    began = time.perf_counter()
    # What a job stores and logs must not depend on the language of whoever runs it.
    with i18n.use_language(i18n.ENGLISH), logs.context(job_id=lease.job_id, job=lease.kind, attempt=lease.attempts):
        _run_with_lease(lease)
        # Singletons come round all day, whether or not anything has happened.
        level = logging.DEBUG if lease.is_singleton and not lease.task_id else logging.INFO
        log.log(level, "job", extra={"fields": {"duration_ms": logs.elapsed_ms(began)}})


def _run_with_lease(lease: Lease) -> None:
    site = lease.site
    try:
        if lease.task_id:
            with site.db.read() as conn:
                for names in conn.execute(select(task.c.public_id, task.c.trace_id).where(task.c.id == lease.task_id)):
                    logs.follow_task(*names)
        with lease.keep_alive():
            _run(handler_for(lease.kind), lease)
    except LeaseLost:
        log.info("job %s (%s) was cancelled, or has passed to another worker", lease.job_id, lease.kind)
    except TaskStopped:
        site.db.transact(lease.finish)
    except KeyboardInterrupt:
        _release_uncounted(lease)
        raise


def _release_uncounted(lease: Lease) -> None:
    with suppress(DBAPIError):  # the lease would lapse by itself, only later
        _release(lease, attempts=lease.attempts - 1)


def _run(handler: Handler, lease: Lease) -> None:
    if handler.splits and lease.attempts > _SPLIT_AFTER and batch_splitting.split(lease):
        return
    if handler.give_up and lease.attempts > MAX_ATTEMPTS:
        cause = lease.last_error or "the worker stopped without a word"
        handler.give_up(lease, RowCode.PROCESSING_FAILED.error(cause=cause))
        return

    def attempt() -> None:
        lease.reload()
        handler.run(lease)

    try:
        retrying(attempt)
    except (LeaseLost, TaskStopped):
        raise
    except batch_splitting.BatchTooLarge:
        batch_splitting.split(lease)
    except Exception as error:
        _after_failure(handler, lease, error)


def _after_failure(handler: Handler, lease: Lease, error: Exception) -> None:
    # A statement's text holds other rows' values, so only the driver's own words are kept.
    cause = error.orig if isinstance(error, DBAPIError) else error
    message = f"{type(cause).__name__}: {cause}"[:300]
    if full := disk.find_disk_full(error):
        if _stops_at_full_disk.get():
            _release_uncounted(lease)
            raise full
        message = f"{disk.JOB_ERROR} {message}"
    if is_transient(error) or full or isinstance(error, StoreUnavailable):
        log.warning("job %s (%s) waits out an outage: %s", lease.job_id, lease.kind, message)
        _release(lease, seconds=_OUTAGE_SECONDS, attempts=lease.attempts - 1, error=message)
        return
    log.error("job %s (%s) failed: %s", lease.job_id, lease.kind, message, exc_info=error)
    if not (handler.splits and batch_splitting.split(lease)):
        pause = min(0.1 * 2 ** min(lease.attempts, 12), _LONGEST_PAUSE)
        _release(lease, seconds=pause, attempts=lease.attempts, error=message)


def _release(lease: Lease, *, attempts: int, seconds: float = 0, error: str | None = None) -> None:
    lease.site.db.transact(lease.release, seconds=seconds, attempts=attempts, error=error)
