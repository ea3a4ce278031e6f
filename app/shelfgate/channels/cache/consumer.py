"""The outbox consumer. It renews the entries that readers have made, so an import does not fill Redis."""

from collections.abc import Collection, Iterator

from sqlalchemy import Connection

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.cache.read_through import HEADS, entries
from shelfgate.channels.cache.store import Store, Unreachable, stamp_of, store_at
from shelfgate.infra.db import chunks, fetch_in
from shelfgate.infra.db.tables import spu
from shelfgate.infra.jobs import Lease, NewJob
from shelfgate.infra.site import Site

CONSUMER = "cache"
JOB = NewJob("product_cache", singleton="product_cache")
_SLICE_EVENTS = 2000
_DOCUMENTS_AT_ONCE = 200
_OUTAGE_SECONDS = 30


def due_jobs(site: Site, conn: Connection) -> Iterator[NewJob]:
    if site.settings.redis_url and outbox.is_behind(conn, CONSUMER):
        yield JOB


def deliver(lease: Lease) -> None:
    site = lease.site
    if not site.settings.redis_url:
        site.db.transact(lease.finish)
        return
    with site.db.read() as conn:
        watermark, head = outbox.watermark(conn, CONSUMER), outbox.head(conn)
        if consumers.is_paused(conn, CONSUMER):
            head = watermark
        events = outbox.read(conn, watermark, _SLICE_EVENTS) if watermark < head else ()
    store = store_at(site.settings.redis_url)
    try:
        renew(site, store, outdated(site, store, {event.spu_id for event in events}))
    except Unreachable as error:
        cause = f"Redis cannot be reached: {error}"[:300]
        site.db.transact(lambda conn: lease.release(conn, seconds=_OUTAGE_SECONDS, error=cause))
        return
    reached = events[-1].position if events else head
    with lease.transaction() as conn:
        outbox.move(conn, CONSUMER, watermark, reached)
        if reached < head:
            lease.release(conn)
        else:
            lease.finish(conn)


def outdated(site: Site, store: Store, spu_ids: Collection[int]) -> set[int]:
    """Those whose entry is not of the published version."""
    stamps = store.stamps(spu_ids)
    with site.db.read() as conn:
        return {row.id for row in fetch_in(conn, HEADS, spu.c.id, stamps) if stamps[row.id] != stamp_of(row)}


def renew(site: Site, store: Store, spu_ids: Collection[int]) -> None:
    for some in chunks(spu_ids, _DOCUMENTS_AT_ONCE):
        with site.db.read() as conn:
            found = entries(conn, some)
        store.replace(found)
