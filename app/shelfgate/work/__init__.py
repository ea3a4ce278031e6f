"""Job rows, their leases, and the doorbell that tells RQ about them."""

from shelfgate.work.bell import ring
from shelfgate.work.jobs import Lane, NewJob, enqueue, ensure, has_jobs
from shelfgate.work.lease import Lease, LeaseLost

__all__ = ["Lane", "Lease", "LeaseLost", "NewJob", "enqueue", "ensure", "has_jobs", "ring"]
