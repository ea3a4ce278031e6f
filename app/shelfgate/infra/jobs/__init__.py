"""Job rows, their leases, and the doorbell that tells RQ about them."""

from shelfgate.infra.jobs.dispatch import notify_workers
from shelfgate.infra.jobs.lease import Lease, LeaseLost
from shelfgate.infra.jobs.queue import Lane, NewJob, enqueue, ensure, has_jobs

__all__ = ["Lane", "Lease", "LeaseLost", "NewJob", "enqueue", "ensure", "has_jobs", "notify_workers"]
