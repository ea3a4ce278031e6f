"""A whole inspection in this process, with the repairs, take-downs and hand-backs that follow from it."""

from sqlalchemy import select

from shelfgate.catalog import outbox
from shelfgate.channels.base import Channel
from shelfgate.channels.quality.consumer import QUALITY
from shelfgate.channels.search.consumer import SEARCH
from shelfgate.errors import QualityCode
from shelfgate.infra.accounts import SYSTEM, Actor
from shelfgate.infra.db import InspectionRunRow
from shelfgate.infra.db.tables import task
from shelfgate.infra.jobs import ensure_singletons
from shelfgate.infra.site import Site
from shelfgate.ops.inspections import recheck, runs, takedowns
from shelfgate.pipeline.statuses import BUSY, TaskType
from shelfgate.sources.suppliers import protections
from shelfgate.worker.embedded import finish_task
from shelfgate.worker.foreground import catch_up, run_to_end
from shelfgate.worker.jsonld import render_backlog

_FAILED = QualityCode.INSPECTION_FAILED


def inspect_now(site: Site, by: Actor) -> InspectionRunRow:
    """Run an inspection, or finish the one that is running, and return its row."""
    _catch_up(site, SEARCH)
    render_backlog(site, _FAILED)
    runs.start(site, by)
    run_to_end(site, runs.DAILY.kind, _FAILED)
    return _follow_up(site)


def take_down_now(site: Site, by: Actor, seen: int) -> InspectionRunRow:
    takedowns.allow(site, by, seen)
    return _follow_up(site)


def _follow_up(site: Site) -> InspectionRunRow:
    """Finish the work that follows from the last inspection, and return its row."""
    run_to_end(site, takedowns.KIND, _FAILED)
    run_to_end(site, protections.EXPIRY_JOB.kind, _FAILED)
    is_system_task = (task.c.operator_id == SYSTEM.name) & task.c.status.in_(BUSY)
    with site.db.read() as conn:
        task_ids = conn.scalars(select(task.c.id).where(is_system_task, task.c.task_type == TaskType.OPS_EDIT)).all()
    for task_id in task_ids:
        finish_task(site, task_id)
    render_backlog(site, _FAILED)
    _catch_up(site, QUALITY)
    ensure_singletons(site.db, recheck.EVERY_MINUTE.job)
    run_to_end(site, recheck.EVERY_MINUTE.kind, _FAILED)
    newest: InspectionRunRow = site.db.fetch(runs.listing, None, size=1).rows[0]
    return newest


def _catch_up(site: Site, channel: Channel) -> None:
    position = site.db.fetch(outbox.head)
    catch_up(site, channel, lambda conn: outbox.watermark(conn, channel.name) < position, _FAILED)
