"""Raw pages: what a supplier sent, kept as it came so that it can be looked at and replayed."""

import gzip
import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, select, tuple_

from shelfgate import clock
from shelfgate.errors import SupplierCode
from shelfgate.infra.blobs import BlobStore
from shelfgate.infra.db import Record, delete_in
from shelfgate.infra.db.tables import sync_batch, sync_page
from shelfgate.infra.jobs import Lease
from shelfgate.infra.jobs.schedule import Periodic
from shelfgate.sources.suppliers.batches import ACTIVE

KEPT = timedelta(days=14)
RUNS_KEPT = timedelta(days=90)
PRUNING = Periodic("prune_supplier_pages", timedelta(hours=6))
_SLICE = 200


def folder(batch_id: int) -> str:
    return f"suppliers/{batch_id}"


def store(blobs: BlobStore, place: str, body: bytes) -> str:
    """Under a key of its own, so that a worker who has lost its lease overwrites nobody's page."""
    key = f"{place}/{secrets.token_hex(12)}.gz"
    with blobs.create(key) as out:
        out.write(gzip.compress(body, 3))
    return key


def add(conn: Connection, batch_id: int, page_no: int, blob_key: str, size: int, records: int | None) -> None:
    page = {"batch_id": batch_id, "page_no": page_no, "blob_key": blob_key, "size": size, "record_count": records}
    conn.execute(sync_page.insert().values(fetched_at=clock.now(), **page))


def of_batch(conn: Connection, batch_id: int, page_no: int | None = None) -> Sequence[Record]:
    query = select(sync_page).where(sync_page.c.batch_id == batch_id).order_by(sync_page.c.page_no)
    return conn.execute(query if page_no is None else query.where(sync_page.c.page_no == page_no)).all()


def body_of(blobs: BlobStore, page: Record) -> bytes:
    try:
        with blobs.open(page.blob_key) as blob:
            return gzip.decompress(blob.read())
    except FileNotFoundError:
        raise SupplierCode.SUPPLIER_PAGES_GONE.refusal(days=KEPT.days) from None


def forget(conn: Connection, batch_id: int) -> None:
    """Their blobs go with the batch's folder."""
    conn.execute(sync_page.delete().where(sync_page.c.batch_id == batch_id))


def prune(lease: Lease) -> None:
    """Blobs go before their rows, so a crash in between leaves nothing that is never found again."""
    now, page, batch = clock.now(), sync_page.c, sync_batch.c
    is_over = batch.status.not_in(ACTIVE)
    with lease.site.db.read() as conn:
        ended = select(sync_page).join(sync_batch, batch.id == page.batch_id).where(is_over)
        old = conn.execute(ended.where(page.fetched_at < now - KEPT).limit(_SLICE)).all()
        ancient = select(batch.id).where(is_over, batch.created_at < now - RUNS_KEPT).limit(_SLICE)
        runs = [] if old else conn.scalars(ancient).all()
    for key in [*(one.blob_key for one in old), *map(folder, runs)]:
        lease.site.blobs.delete(key)
    with lease.transaction() as conn:
        if old:
            places = [(one.batch_id, one.page_no) for one in old]
            chosen = page.batch_id.in_({one.batch_id for one in old}) & tuple_(page.batch_id, page.page_no).in_(places)
            conn.execute(sync_page.delete().where(chosen))
        delete_in(conn, page.batch_id, runs)
        delete_in(conn, batch.id, runs)
        if old or runs:
            lease.release(conn)
        else:
            lease.finish(conn)
