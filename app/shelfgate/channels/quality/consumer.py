"""The outbox consumer that looks at each product as it changes, so that a fix closes its issue at once."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, select

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.quality import records
from shelfgate.channels.quality.loader import Finding, examine
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import outbox_event
from shelfgate.infra.jobs import Lane, Lease, NewJob
from shelfgate.infra.site import Site

CONSUMER = "quality"
JOB = NewJob("quality", Lane.BULK, singleton="quality")
_SLICE_EVENTS = 1000


def due_jobs(_site: Site, conn: Connection) -> Iterator[NewJob]:
    if outbox.is_behind(conn, CONSUMER):
        yield JOB


def deliver(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        watermark = outbox.watermark(conn, CONSUMER)
        head = outbox.head(conn) if outbox.is_behind(conn, CONSUMER) else watermark
        events = outbox.read(conn, watermark, _SLICE_EVENTS) if watermark < head else ()
    findings = examine(lease.site, (event.spu_id for event in events))
    reached = events[-1].position if events else head
    with lease.transaction() as conn:
        if outbox.move(conn, CONSUMER, watermark, reached):
            records.record(conn, findings)
        if reached < head:
            lease.release(conn)
        else:
            lease.finish(conn)


def record_beside(conn: Connection, findings: Sequence[Finding], read_at: int) -> records.Settled:
    """For another job, which read the products when the watermark was `read_at`. Newer findings stand."""
    event, watermark = outbox_event.c, consumers.lock(conn, CONSUMER)
    since = select(event.spu_id).where(event.position > read_at, event.position <= watermark)
    spu_ids = [finding.spu_id for finding in findings] if watermark > read_at else []
    overtaken = {row.spu_id for row in fetch_in(conn, since, event.spu_id, spu_ids)}
    return records.record(conn, [finding for finding in findings if finding.spu_id not in overtaken])
