"""Job rows, their leases, and notifying RQ's workers of them."""

from shelfgate.infra.jobs.dispatch import notify_workers, transact_and_notify
from shelfgate.infra.jobs.lease import Lease, LeaseLost
from shelfgate.infra.jobs.queue import Lane, NewJob, enqueue, ensure_singletons, has_jobs, has_singleton
