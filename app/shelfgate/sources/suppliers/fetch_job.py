"""The job that fetches a run's pages. Each is stored with the checkpoint after it; the catalog is not touched."""

import random
import time
from contextlib import closing
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection, update

from shelfgate import clock
from shelfgate.errors import Problem, Refusal, SupplierCode
from shelfgate.infra.db import tables
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
from shelfgate.infra.jobs import Lease
from shelfgate.sources.suppliers import batches, pages, records, registry
from shelfgate.sources.suppliers.batches import RunStatus
from shelfgate.sources.suppliers.connectors import Ask, Page, Setback, Source, connect
from shelfgate.sources.suppliers.setup import Connector

MAX_TRIES = 5
MAX_THROTTLED = 20
FIRST_PAUSE = 1.0  # seconds; it doubles with each try
_LONGEST_PAUSE = 300
_SLICE_SECONDS = 10
_WORTH_SLEEPING = 0.25  # a longer wait is spent without a worker


def fetch(lease: Lease) -> None:
    site, deadline = lease.site, time.monotonic() + _SLICE_SECONDS
    supplier, batch = _current(lease)
    try:
        source = connect(site, registry.setup_of(supplier), registry.credential_of(site, supplier))
        with closing(source):
            while _may_ask(lease, supplier, batch, deadline) and _fetch_page(lease, supplier, batch, source):
                supplier, batch = _current(lease)
    except Setback as setback:
        _wait_or_fail(lease, supplier, batch, setback)
    except Refusal as refusal:
        with lease.last_transaction() as conn:
            if refusal.problem.code is SupplierCode.SUPPLIER_PRODUCT_UNKNOWN:
                batches.conclude(conn, supplier, batch, refusal.problem)
                return
            _count_failure(conn, batch, tries=0)
            batches.fail(conn, supplier, batch, refusal.problem, may_pass=False)


def give_up(lease: Lease, problem: Problem) -> None:
    supplier, batch = _current(lease)
    with lease.last_transaction() as conn:
        batches.fail(conn, supplier, batch, problem, may_pass=True)


def _current(lease: Lease) -> tuple[SupplierRow, SupplierRunRow]:
    with lease.site.db.read() as conn:
        batch = batches.get(conn, lease.args["batch"])
        return registry.get(conn, batch.supplier_id), batch


def _may_ask(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow, deadline: float) -> bool:
    """If not, the lease has been given up."""
    if batch.status != RunStatus.FETCHING or batch.revision != supplier.revision:
        with lease.last_transaction() as conn:
            if batch.status == RunStatus.FETCHING:  # its checkpoint means nothing to another source
                batches.cancel(conn, supplier, batch)
        return False
    wait = (supplier.quiet_until - clock.now()).total_seconds() if supplier.quiet_until else 0
    if wait > _WORTH_SLEEPING or time.monotonic() > deadline:
        with lease.transaction() as conn:
            lease.release(conn, seconds=max(wait, 0))
        return False
    time.sleep(max(wait, 0))
    return True


def _fetch_page(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow, source: Source) -> bool:
    """True if there is more to fetch."""
    setup = registry.setup_of(supplier)
    if setup.connector != Connector.SQL:
        with lease.transaction() as conn:
            _keep_quiet(conn, supplier, 60 / setup.per_minute)
    known_unpriced = partial(records.unpriced_among, lease.site.db, supplier.id)
    ask = Ask(batch.args.get("since"), batch.args.get("codes", ()), known_unpriced)
    page = source.fetch(ask, batch.checkpoint or {})
    blob_key = pages.store(lease.site.blobs, pages.folder(batch.id), page.body)
    with lease.transaction() as conn:
        if is_kept := batches.alter(conn, batch, **_progress(batch, page)):
            pages.add(conn, batch.id, batch.page_count + 1, blob_key, len(page.body), page.records)
        if is_kept and page.following is not None:
            lease.save(conn, {"pages": batch.page_count + 1})
            return True
        lease.finish(conn)
        return False


def _progress(batch: SupplierRunRow, page: Page) -> dict[str, object]:
    return {
        "status": RunStatus.FETCHED if page.following is None else RunStatus.FETCHING,
        "checkpoint": page.following,
        "watermark": batch.watermark if batch.page_count else page.watermark,
        "page_count": batch.page_count + 1,
        "record_count": batch.record_count + (page.records or 0),
        "request_count": batch.request_count + 1,
        # The highest total counts: a record that is deleted during the run can shift another one off its page.
        "figures": batch.figures
        | ({"announced": max(page.total, batch.figures.get("announced", 0))} if page.total is not None else {}),
        "tries": 0,
        "next_try_at": None,
        "problem": None,
    }


def _wait_or_fail(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow, setback: Setback) -> None:
    tries, is_throttled = batch.tries + 1, setback.problem.code is SupplierCode.SUPPLIER_THROTTLES
    pause = max(setback.wait or 0, min(FIRST_PAUSE * 2**batch.tries, _LONGEST_PAUSE) * random.uniform(0.75, 1))
    with lease.transaction() as conn:
        if setback.wait:
            _keep_quiet(conn, supplier, setback.wait)
        _count_failure(conn, batch, tries)
        if tries >= (MAX_THROTTLED if is_throttled else MAX_TRIES):
            batches.fail(conn, supplier, batch, setback.problem, may_pass=True)
            lease.finish(conn)
            return
        batches.alter(
            conn, batch, problem=setback.problem.to_json(), next_try_at=clock.now() + timedelta(seconds=pause)
        )
        lease.release(conn, seconds=pause)


def _count_failure(conn: Connection, batch: SupplierRunRow, tries: int) -> None:
    counts = {"request_count": batch.request_count + 1, "failed_request_count": batch.failed_request_count + 1}
    batches.alter(conn, batch, tries=tries, **counts)


def _keep_quiet(conn: Connection, supplier: SupplierRow, seconds: float) -> None:
    """It holds for all of the supplier's runs, and is never shortened."""
    row, until = tables.supplier.c, clock.now() + timedelta(seconds=seconds)
    is_sooner = row.quiet_until.is_(None) | (row.quiet_until < until)
    conn.execute(update(tables.supplier).where(row.id == supplier.id, is_sooner).values(quiet_until=until))
