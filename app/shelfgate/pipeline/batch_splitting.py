"""A batch that cannot be done is split, until the product that is to blame stands alone."""

from shelfgate.infra.jobs import Lease, NewJob, enqueue

_PARTS = 8


class BatchTooLarge(Exception):
    """The products that begin in this range have too many rows between them."""


def split(lease: Lease) -> bool:
    """Replace the job by jobs for parts of its range. False if the range is a single item."""
    start, stop = lease.args["start"], lease.args["stop"]
    if stop - start == 1:
        return False
    step = -(-(stop - start) // _PARTS)
    parts = [{"start": at, "stop": min(at + step, stop)} for at in range(start, stop, step)]
    with lease.last_transaction() as conn:
        enqueue(conn, [NewJob(lease.kind, lease.lane, lease.task_id, lease.args | part) for part in parts])
    return True
