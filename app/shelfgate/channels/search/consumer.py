"""The outbox consumer that keeps the index, and what it has still to do."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import EventType
from shelfgate.catalog.outbox.log import has_any
from shelfgate.channels.search import documents, postings
from shelfgate.infra.db.tables import outbox_event
from shelfgate.infra.jobs import Lease, NewJob
from shelfgate.infra.site import Site

CONSUMER = "search"
JOB = NewJob("search_index", singleton="search_index")
SLICE_PRODUCTS = 1000
_SLICE_EVENTS = 20_000  # the database skips those that change no word, so a slice can pass many


def due_jobs(_site: Site, conn: Connection) -> Iterator[NewJob]:
    if outbox.is_behind(conn, CONSUMER):
        yield JOB


def pending(conn: Connection, watermark: int, head: int, limit: int) -> tuple[set[int], int]:
    """Up to `limit` products whose words may have changed, and the position up to which those are all."""
    event, end = outbox_event.c, min(head, outbox.Gaps.load(conn).shift(watermark, _SLICE_EVENTS))
    query = select(event.position, event.spu_id).where(event.position > watermark, event.position <= end)
    reworded = query.where(has_any(EventType.CONTENT))
    rows = conn.execute(reworded.order_by(event.position).limit(limit + 1)).all()
    return {row.spu_id for row in rows[:limit]}, rows[limit].position - 1 if len(rows) > limit else end


def deliver(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        watermark = outbox.watermark(conn, CONSUMER)
        head = outbox.head(conn) if outbox.is_behind(conn, CONSUMER) else watermark
        spu_ids, reached = pending(conn, watermark, head, SLICE_PRODUCTS)
        found = documents.live(conn, spu_ids)
    with lease.transaction() as conn:
        if outbox.move(conn, CONSUMER, watermark, reached):
            postings.write(conn, found)
        if reached < head:
            lease.release(conn)
        else:
            lease.finish(conn)
