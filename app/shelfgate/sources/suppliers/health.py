"""Queries for a supplier's health: its runs, its freshness and its failure rates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select, true

from shelfgate.infra.db import Page, Record, SupplierRow, SupplierRunRow, page_of
from shelfgate.infra.db.tables import field_override, merchant, spu, supplier, sync_batch, task
from shelfgate.sources.suppliers.run_state import LIST_RUNS, RunStatus
from shelfgate.sources.suppliers.setup import Setup

RATED_RUNS = 100
_GRACE = timedelta(minutes=10)

_run = sync_batch.c
_IS_LIST_RUN = _run.kind.in_(LIST_RUNS) & (_run.status != RunStatus.SKIPPED)
_RUNS = select(
    sync_batch,
    task.c.public_id,
    task.c.status.label("task_status"),
    task.c.figures.label("task_figures"),
    *(task.c[name] for name in ("total_count", "success_count", "skipped_count", "review_count", "failed_count")),
).outerjoin(task, task.c.id == _run.task_id)


@dataclass(frozen=True)
class Rate:
    failed: int
    of: int

    @property
    def share(self) -> float:
        return self.failed / self.of if self.of else 0


def runs(conn: Connection, supplier_id: int, after: int | None = None, *, show: str = "", size: int = 25) -> Page:
    """Return a page of runs, newest first, with their tasks' counts. `show` keeps those behind one failure rate."""
    query = _RUNS.where(_run.supplier_id == supplier_id)
    narrowings = {
        "runs": _run.status == RunStatus.FAILED,
        "requests": _run.failed_request_count > 0,
        "rows": task.c.failed_count > 0,
    }
    if show in narrowings:
        query = query.where(narrowings[show])
    return page_of(conn, query, _run.id, after, newest_first=True, size=size)


def run(conn: Connection, run_id: int) -> Record:
    return conn.execute(_RUNS.where(_run.id == run_id)).one()


def latest_list_run(conn: Connection, supplier_id: int) -> SupplierRunRow | None:
    query = select(sync_batch).where(_run.supplier_id == supplier_id, _IS_LIST_RUN)
    return conn.execute(query.order_by(_run.id.desc()).limit(1)).first()


def withheld_fields(conn: Connection, supplier_id: int) -> Sequence[Record]:
    """Return a few of the fields in which the supplier's value is withheld, each with its product's title."""
    override = field_override.c
    query = select(field_override, spu.c.title).join(spu, spu.c.id == override.spu_id)
    query = query.where(override.supplier_id == supplier_id, override.clashes == true())
    return conn.execute(query.order_by(override.spu_id.desc()).limit(5)).all()


def rates(recent: Sequence[Record]) -> dict[str, Rate]:
    ended = [run for run in recent if run.status in (RunStatus.DONE, RunStatus.FAILED)]
    return {
        "runs": Rate(sum(run.status == RunStatus.FAILED for run in ended), len(ended)),
        "requests": Rate(sum(run.failed_request_count for run in recent), sum(run.request_count for run in recent)),
        "rows": Rate(sum(run.failed_count or 0 for run in recent), sum(run.total_count or 0 for run in recent)),
    }


def listing(conn: Connection) -> Sequence[Record]:
    """Return every supplier, with its merchant's name and the status of its latest full or incremental run."""
    own = (_run.supplier_id == supplier.c.id) & _IS_LIST_RUN
    latest = select(_run.status).where(own).order_by(_run.id.desc()).limit(1).scalar_subquery()
    query = select(supplier, merchant.c.name.label("merchant_name"), latest.label("latest")).join(merchant)
    return conn.execute(query.where(supplier.c.removed_at.is_(None)).order_by(supplier.c.name_key)).all()


def condition(row: SupplierRow, setup: Setup, latest: str | None, now: datetime) -> str:
    """Return a supplier's health as one word. It is stale once it has missed two runs of its shortest interval."""
    if row.paused:
        return "paused"
    if latest == RunStatus.FAILED:
        return "failing"
    if row.synced_at is None:
        return "new"
    quickest = min(filter(None, (setup.incremental_interval, setup.full_interval)), default=None)
    if quickest is None:
        return "manual"
    return "stale" if now - row.synced_at > 2 * quickest + _GRACE else "fresh"
