"""Running one of a supplier's runs to its end in this process. Workers that are running share the work."""

import time

from sqlalchemy import select

from shelfgate import clock
from shelfgate.infra.db import SupplierRunRow
from shelfgate.infra.db.tables import job
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.infra.site import Site
from shelfgate.sources.suppliers import load_job, registry, run_state, runs
from shelfgate.worker.embedded import run_next
from shelfgate.worker.execute import run_job

_IDLE_SECONDS = 0.05


def finish_run(site: Site, batch_id: int) -> SupplierRunRow:
    """Work until the run has failed or has handed its rows to its task. The supplier's earlier runs go first."""
    while True:
        with site.db.read() as conn:
            batch = run_state.get(conn, batch_id)
            if batch.status not in run_state.ACTIVE:
                return batch
            earlier_task = registry.get(conn, batch.supplier_id).last_task_id
            load = load_job.job_for(conn, batch.supplier_id)
        if load:
            ensure_singletons(site.db, load)
        names = [runs.fetch_job(batch).singleton, load_job.job_name(batch.supplier_id)]
        with site.db.read() as conn:
            due = conn.scalars(select(job.c.id).where(job.c.singleton.in_(names), job.c.due_at <= clock.now())).all()
        has_run = any(run_job(site, job_id) for job_id in due)
        if not has_run and not (earlier_task and run_next(site, task_id=earlier_task)):
            time.sleep(_IDLE_SECONDS)
