"""The job that fetches a run's pages. Each is stored with the checkpoint after it; the catalog is not touched."""

import random
import time
from contextlib import closing
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, update

from shelfgate import clock
from shelfgate.errors import Problem, Refusal, SupplierCode
from shelfgate.infra.db import SupplierRow, SupplierRunRow, tables
from shelfgate.infra.jobs import Lease
from shelfgate.sources.suppliers import pages, records, registry, run_state
from shelfgate.sources.suppliers.connectors import BaseConnector, FetchRequest, Page, TransientError, connect
from shelfgate.sources.suppliers.run_state import RunStatus
from shelfgate.sources.suppliers.setup import Connector

MAX_TRIES = 5
MAX_THROTTLED_TRIES = 20
FIRST_PAUSE = 1.0  # seconds; it doubles with each try
_LONGEST_PAUSE = 300
_SLICE_SECONDS = 10
_MAX_SLEEP = 0.25  # seconds; for a longer wait the job releases its worker


def fetch(lease: Lease) -> None:
    site, deadline = lease.site, time.monotonic() + _SLICE_SECONDS
    supplier, run = _current(lease)
    try:
        source = connect(site, registry.setup_of(supplier), registry.credential_of(site, supplier))
        with closing(source):
            while _wait_for_request(lease, supplier, run, deadline) and _fetch_page(lease, supplier, run, source):
                supplier, run = _current(lease)
    except TransientError as error:
        _wait_or_fail(lease, supplier, run, error)
    except Refusal as refusal:
        with lease.last_transaction() as conn:
            if refusal.problem.code is SupplierCode.SUPPLIER_PRODUCT_UNKNOWN:
                run_state.complete(conn, supplier, run, refusal.problem)
                return
            _count_failure(conn, run, tries=0)
            run_state.fail(conn, supplier, run, refusal.problem, is_temporary=False)


def give_up(lease: Lease, problem: Problem) -> None:
    supplier, run = _current(lease)
    with lease.last_transaction() as conn:
        run_state.fail(conn, supplier, run, problem, is_temporary=True)


def _current(lease: Lease) -> tuple[SupplierRow, SupplierRunRow]:
    with lease.site.db.read() as conn:
        run = run_state.get(conn, lease.args["batch"])
        return registry.get(conn, run.supplier_id), run


def _wait_for_request(lease: Lease, supplier: SupplierRow, run: SupplierRunRow, deadline: float) -> bool:
    """Wait until the next request is allowed. Return False after finishing or releasing the lease instead."""
    if run.status != RunStatus.FETCHING or run.revision != supplier.revision:
        with lease.last_transaction() as conn:
            if run.status == RunStatus.FETCHING:  # the settings have changed, so its checkpoint is useless
                run_state.cancel(conn, supplier, run)
        return False
    wait = (supplier.quiet_until - clock.now()).total_seconds() if supplier.quiet_until else 0
    if wait > _MAX_SLEEP or time.monotonic() > deadline:
        with lease.transaction() as conn:
            lease.release(conn, seconds=max(wait, 0))
        return False
    time.sleep(max(wait, 0))
    return True


def _fetch_page(lease: Lease, supplier: SupplierRow, run: SupplierRunRow, source: BaseConnector) -> bool:
    """Fetch and store one page. Return True if there are more."""
    setup = registry.setup_of(supplier)
    if setup.connector != Connector.SQL:
        with lease.transaction() as conn:
            _delay_requests(conn, supplier, 60 / setup.per_minute)
    known_unpriced = partial(records.unpriced_among, lease.site.db, supplier.id)
    request = FetchRequest(run.args.get("since"), run.args.get("codes", ()), known_unpriced)
    page = source.fetch(request, run.checkpoint or {})
    blob_key = pages.store(lease.site.blobs, pages.folder(run.id), page.body)
    with lease.transaction() as conn:
        if is_kept := run_state.update_run(conn, run, **_progress(run, page)):
            pages.add(conn, run.id, run.page_count + 1, blob_key, len(page.body), page.records)
        if is_kept and page.following is not None:
            lease.save(conn, {"pages": run.page_count + 1})
            return True
        lease.finish(conn)
        return False


def _progress(run: SupplierRunRow, page: Page) -> dict[str, object]:
    figures = dict(run.figures)
    if page.total is not None:
        # Keep the highest total: a record that is deleted during the run can shift another one off its page.
        figures["announced"] = max(page.total, figures.get("announced", 0))
    return {
        "status": RunStatus.FETCHED if page.following is None else RunStatus.FETCHING,
        "checkpoint": page.following,
        "watermark": run.watermark if run.page_count else page.watermark,
        "page_count": run.page_count + 1,
        "record_count": run.record_count + (page.records or 0),
        "request_count": run.request_count + 1,
        "figures": figures,
        "tries": 0,
        "next_try_at": None,
        "problem": None,
    }


def _wait_or_fail(lease: Lease, supplier: SupplierRow, run: SupplierRunRow, error: TransientError) -> None:
    tries, is_throttled = run.tries + 1, error.problem.code is SupplierCode.SUPPLIER_THROTTLES
    pause = max(error.wait or 0, min(FIRST_PAUSE * 2**run.tries, _LONGEST_PAUSE) * random.uniform(0.75, 1))
    with lease.transaction() as conn:
        if error.wait:
            _delay_requests(conn, supplier, error.wait)
        _count_failure(conn, run, tries)
        if tries >= (MAX_THROTTLED_TRIES if is_throttled else MAX_TRIES):
            run_state.fail(conn, supplier, run, error.problem, is_temporary=True)
            lease.finish(conn)
            return
        next_try_at = clock.now() + timedelta(seconds=pause)
        run_state.update_run(conn, run, problem=error.problem.to_json(), next_try_at=next_try_at)
        lease.release(conn, seconds=pause)


def _count_failure(conn: Connection, run: SupplierRunRow, tries: int) -> None:
    counts = {"request_count": run.request_count + 1, "failed_request_count": run.failed_request_count + 1}
    run_state.update_run(conn, run, tries=tries, **counts)


def _delay_requests(conn: Connection, supplier: SupplierRow, seconds: float) -> None:
    """Delay the next request of all of the supplier's runs. An existing longer delay is kept."""
    row, until = tables.supplier.c, clock.now() + timedelta(seconds=seconds)
    is_sooner = row.quiet_until.is_(None) | (row.quiet_until < until)
    conn.execute(update(tables.supplier).where(row.id == supplier.id, is_sooner).values(quiet_until=until))
