"""Closing the issues whose fix raises no event: a copy that has caught up, a category that asks for less."""

from datetime import timedelta

from sqlalchemy import Connection, func, select

from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.quality import consumer, queries as quality_queries, records
from shelfgate.channels.quality.consumer import QUALITY
from shelfgate.channels.quality.kinds import OF_COPIES, OF_PRODUCTS, IssueKind
from shelfgate.channels.quality.loader import examine
from shelfgate.channels.search.postings import BLOCK
from shelfgate.infra.db.tables import category_template
from shelfgate.infra.jobs import Lease
from shelfgate.infra.jobs.schedule import PeriodicJob
from shelfgate.infra.site import store_setting, stored_setting
from shelfgate.ops.inspections import derived_data

EVERY_MINUTE = PeriodicJob("recheck_issues", timedelta(minutes=1))
_SETTING = "quality_templates_seen"
_BLOCKS_AT_ONCE = 4  # the search index is compared a whole block at a time


def recheck_slice(lease: Lease) -> None:
    site = lease.site
    if not lease.checkpoint:
        with lease.transaction() as conn:
            _continue_or_finish(lease, conn, _kinds_to_recheck(conn), 0)
        return
    kinds, after = lease.checkpoint["kinds"], lease.checkpoint["after"]
    kind = IssueKind(kinds[0])
    with site.db.read() as conn:
        spu_ids = quality_queries.products_with(conn, kind, after, BLOCK)
        read_at = outbox.watermark(conn, QUALITY.name)
    if kind == IssueKind.SEARCH_BEHIND:
        blocks = sorted({spu_id // BLOCK for spu_id in spu_ids})[:_BLOCKS_AT_ONCE]
        spu_ids = [spu_id for spu_id in spu_ids if spu_id // BLOCK in blocks]
    findings = examine(site, spu_ids) if kind in OF_PRODUCTS else []
    compared = derived_data.compare(site, kind, spu_ids) if spu_ids and kind in OF_COPIES else None
    with lease.transaction() as conn:
        if findings:
            consumer.record_unless_outdated(conn, findings, read_at)
        elif compared:
            consumers.lock(conn, QUALITY.name)
            records.record_kind(conn, kind, spu_ids, compared.behind.intersection(spu_ids))
        _continue_or_finish(lease, conn, *((kinds, spu_ids[-1]) if findings or compared else (kinds[1:], 0)))


def _kinds_to_recheck(conn: Connection) -> list[int]:
    issues = quality_queries.summary(conn).issues
    kinds = [kind for kind in OF_COPIES if issues[kind] and not derived_data.is_paused(conn, kind)]
    versions = conn.scalar(select(func.count()).select_from(category_template))
    if versions != stored_setting(conn, _SETTING):
        store_setting(conn, _SETTING, versions)
        kinds += [kind for kind in OF_PRODUCTS if issues[kind] and kind != IssueKind.NO_IMAGE]
    return list(map(int, kinds))


def _continue_or_finish(lease: Lease, conn: Connection, kinds: list[int], after: int) -> None:
    lease.save(conn, {"kinds": kinds, "after": after})
    lease.end_slice(conn, has_more=bool(kinds))
