"""Starts each supplier's runs when they are due. Runs missed during a stop count as one."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.infra.db import Query
from shelfgate.infra.db.tables import supplier
from shelfgate.infra.jobs import Lease, NewJob
from shelfgate.infra.site import Site
from shelfgate.sources.suppliers import registry, run_state, runs
from shelfgate.sources.suppliers.run_state import RunKind

_JOB = NewJob("supplier_schedule", singleton="supplier_schedule")
_FULL_AGAIN = timedelta(minutes=15)  # the delay of a full run that was skipped for an incremental one


def due_jobs(site: Site, conn: Connection) -> Iterator[NewJob]:
    if conn.scalar(_due().limit(1)):
        yield _JOB


def start_due(lease: Lease) -> None:
    with lease.last_transaction() as conn:
        for supplier_id in conn.scalars(_due().order_by(supplier.c.id).with_for_update()).all():
            row, now = registry.get(conn, supplier_id), clock.now()
            times = registry.next_runs(registry.setup_of(row))
            is_full = row.next_full_at is not None and row.next_full_at <= now
            other = run_state.active_list_run(conn, row.id)
            runs.start(conn, row, RunKind.FULL if is_full else RunKind.INCREMENTAL)
            if not is_full:
                times["next_full_at"] = row.next_full_at
            elif other and other.kind != RunKind.FULL:
                times["next_full_at"] = now + _FULL_AGAIN
            registry.update_supplier(conn, row.id, **times)


def _due() -> Query:
    now, row = clock.now(), supplier.c
    return select(row.id).where(~row.paused, (row.next_incremental_at <= now) | (row.next_full_at <= now))
