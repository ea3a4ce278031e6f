"""The channel that examines each product as it changes, so that a fix closes its issue at once."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from shelfgate.catalog.outbox import consumers
from shelfgate.channels.base import Backlog, Channel, Commit, Result
from shelfgate.channels.quality import records
from shelfgate.channels.quality.loader import Finding, examine
from shelfgate.i18n import N_
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import outbox_event
from shelfgate.infra.jobs import Lane
from shelfgate.infra.site import Site

_SLICE_EVENTS = 1000


class QualityChannel(Channel):
    name = "quality"
    job_kind = "quality"
    title = N_("Quality checks")
    description = N_("Checks and scores what changed")
    lane = Lane.BULK

    def prepare(self, site: Site, backlog: Backlog) -> Commit:
        spu_ids, cursor = site.db.fetch(backlog.next_products, _SLICE_EVENTS)
        findings = examine(site, spu_ids)

        def commit(conn: Connection) -> Result:
            records.record(conn, findings)
            return Result(cursor)

        return commit


QUALITY = QualityChannel()


def record_unless_outdated(conn: Connection, findings: Sequence[Finding], read_at: int) -> records.IssueChanges:
    """Record another job's findings, read at the watermark `read_at`, unless the channel has newer ones."""
    event, watermark = outbox_event.c, consumers.lock(conn, QUALITY.name).watermark
    since = select(event.spu_id).where(event.position > read_at, event.position <= watermark)
    spu_ids = [finding.spu_id for finding in findings] if watermark > read_at else []
    overtaken = {row.spu_id for row in fetch_in(conn, since, event.spu_id, spu_ids)}
    return records.record(conn, [finding for finding in findings if finding.spu_id not in overtaken])
