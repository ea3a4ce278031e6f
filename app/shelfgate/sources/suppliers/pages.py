"""Raw pages: what a supplier sent, kept as it came so that it can be looked at and replayed."""

import gzip
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Protocol

from sqlalchemy import Connection, select, tuple_

from shelfgate import clock
from shelfgate.errors import Refusal, SupplierCode
from shelfgate.infra.blobs import BlobStore
from shelfgate.infra.db import Record, delete_in
from shelfgate.infra.db.tables import sync_batch, sync_page
from shelfgate.infra.jobs import Lease
from shelfgate.infra.jobs.schedule import PeriodicJob
from shelfgate.sources.suppliers.run_state import ACTIVE

KEPT = timedelta(days=14)
RUNS_KEPT = timedelta(days=90)
PRUNING = PeriodicJob("prune_supplier_pages", timedelta(hours=6))
_SLICE = 200


class PageRow(Protocol):
    page_no: int
    blob_key: str
    record_count: int | None


def gone_refusal() -> Refusal:
    return SupplierCode.SUPPLIER_PAGES_GONE.refusal(days=KEPT.days)


def folder(run_id: int) -> str:
    return f"suppliers/{run_id}"


def store(blobs: BlobStore, place: str, body: bytes) -> str:
    """Store a page's body under a new random key, so that a worker that has lost its lease overwrites nothing."""
    key = f"{place}/{secrets.token_hex(12)}.gz"
    with blobs.create(key) as out:
        out.write(gzip.compress(body, 3))
    return key


def add(conn: Connection, run_id: int, page_no: int, blob_key: str, size: int, records: int | None) -> None:
    page = {"batch_id": run_id, "page_no": page_no, "blob_key": blob_key, "size": size, "record_count": records}
    conn.execute(sync_page.insert().values(fetched_at=clock.now(), **page))


def of_run(conn: Connection, run_id: int, page_no: int | None = None) -> Sequence[Record]:
    query = select(sync_page).where(sync_page.c.batch_id == run_id).order_by(sync_page.c.page_no)
    return conn.execute(query if page_no is None else query.where(sync_page.c.page_no == page_no)).all()


def body_of(blobs: BlobStore, page: PageRow) -> bytes:
    try:
        with blobs.open(page.blob_key) as blob:
            return gzip.decompress(blob.read())
    except FileNotFoundError:
        raise gone_refusal() from None


def delete_rows(conn: Connection, run_id: int) -> None:
    """Delete a run's page rows. Their blobs are deleted later, with the run's folder."""
    conn.execute(sync_page.delete().where(sync_page.c.batch_id == run_id))


def prune(lease: Lease) -> None:
    """Delete a slice of old pages or runs. Blobs go before their rows, so a crash leaves no orphaned blob."""
    now, page, run = clock.now(), sync_page.c, sync_batch.c
    is_over = run.status.not_in(ACTIVE)
    with lease.site.db.read() as conn:
        ended = select(sync_page).join(sync_batch, run.id == page.batch_id).where(is_over)
        old = conn.execute(ended.where(page.fetched_at < now - KEPT).limit(_SLICE)).all()
        old_runs = select(run.id).where(is_over, run.created_at < now - RUNS_KEPT).limit(_SLICE)
        runs = [] if old else conn.scalars(old_runs).all()
    for key in [*(row.blob_key for row in old), *map(folder, runs)]:
        lease.site.blobs.delete(key)
    with lease.transaction() as conn:
        if old:
            places = [(row.batch_id, row.page_no) for row in old]
            chosen = page.batch_id.in_({row.batch_id for row in old}) & tuple_(page.batch_id, page.page_no).in_(places)
            conn.execute(sync_page.delete().where(chosen))
        delete_in(conn, page.batch_id, runs)
        delete_in(conn, run.id, runs)
        lease.end_slice(conn, has_more=bool(old or runs))
