"""The daily job: its steps in order, a slice at a time, and what the last round did."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.infra.jobs import Lease
from shelfgate.infra.jobs.schedule import Periodic
from shelfgate.infra.site import store_setting, stored_setting
from shelfgate.ops.retention import orphans, records, stored_files, tasks
from shelfgate.ops.retention.slices import Slice

DAILY = Periodic("prune", timedelta(days=1))
_LAST = "last_pruning"
_PAGES = 2000


@dataclass(frozen=True)
class Round:
    finished_at: datetime
    counts: Counter[str]


def last(conn: Connection) -> Round | None:
    found = stored_setting(conn, _LAST)
    return Round(datetime.fromisoformat(found["finished_at"]), Counter(found["counts"])) if found else None


def _return_pages(part: Slice) -> bool:
    """InnoDB keeps a table's free pages for its next rows. SQLite can shorten its file."""
    if not part.site.db.is_sqlite:
        return True
    with part.transaction() as conn:
        free = conn.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        for _ in range(min(free, _PAGES)):  # the driver runs one step of it, which is one page
            conn.exec_driver_sql("PRAGMA incremental_vacuum(1)")
        left: int = conn.exec_driver_sql("PRAGMA freelist_count").scalar_one()
    return left in (0, free)


_STEPS: tuple[Callable[[Slice], bool], ...] = (
    stored_files.prune_downloads,
    tasks.prune,
    stored_files.prune_uploads,
    records.prune_events,
    records.prune_letters,
    records.prune_inspections,
    records.prune_sign_ins,
    records.prune_form_submissions,
    orphans.find,
    orphans.delete,
    _return_pages,
)


def run(lease: Lease) -> None:
    days = lease.args.get("days", lease.site.settings.retention_days)
    part = Slice.resume(lease, clock.now() - timedelta(days=days))
    if _STEPS[part.step](part):
        part.step, part.place = part.step + 1, {}
    with lease.transaction() as conn:
        if part.step < len(_STEPS):
            part.save(conn)
            lease.release(conn)
        else:
            store_setting(conn, _LAST, {"finished_at": clock.now(), "counts": part.counts})
            lease.finish(conn)
