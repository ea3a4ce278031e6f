"""A whole inspection in this process, with the repairs, take-downs and hand-backs that follow from it."""

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.channels.jsonld import consumer as jsonld
from shelfgate.channels.jsonld import progress
from shelfgate.channels.quality import consumer as quality
from shelfgate.channels.search import consumer as search_index
from shelfgate.errors import QualityCode
from shelfgate.infra.accounts import SYSTEM, Actor
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import task
from shelfgate.infra.jobs import NewJob, ensure
from shelfgate.infra.site import Site
from shelfgate.ops.inspections import recheck, runs, takedowns
from shelfgate.pipeline.statuses import BUSY, TaskType
from shelfgate.sources.suppliers import hand_back
from shelfgate.worker.embedded import finish_task
from shelfgate.worker.foreground import run_out, run_while

_FAILED = QualityCode.INSPECTION_FAILED


def inspect_now(site: Site, by: Actor) -> Record:
    """The run. If one is under way, it is that one which is finished."""
    _catch_up(site, search_index.CONSUMER, search_index.JOB)
    _render(site)
    runs.start(site, by)
    run_out(site, runs.DAILY.kind, _FAILED)
    _follow_up(site)
    return _last_run(site)


def take_down_now(site: Site, by: Actor, seen: int) -> Record:
    takedowns.allow(site, by, seen)
    _follow_up(site)
    return _last_run(site)


def _follow_up(site: Site) -> None:
    run_out(site, takedowns.KIND, _FAILED)
    run_out(site, hand_back.ROUND.kind, _FAILED)
    made = (task.c.operator_id == SYSTEM.name) & task.c.status.in_(BUSY)
    with site.db.read() as conn:
        task_ids = conn.scalars(select(task.c.id).where(made, task.c.task_type == TaskType.OPS_EDIT)).all()
    for task_id in task_ids:
        finish_task(site, task_id)
    _render(site)
    _catch_up(site, quality.CONSUMER, quality.JOB)
    ensure(site.db, recheck.EVERY_MINUTE.job)
    run_out(site, recheck.EVERY_MINUTE.kind, _FAILED)


def _catch_up(site: Site, name: str, job: NewJob) -> None:
    with site.db.read() as conn:
        position = outbox.head(conn)

    def needed(conn: Connection) -> NewJob | None:
        return job if outbox.is_behind(conn, name) and outbox.watermark(conn, name) < position else None

    run_while(site, needed, _FAILED)


def _render(site: Site) -> None:
    with site.db.read() as conn:
        position, moment = outbox.head(conn), clock.now()

    def needed(conn: Connection) -> NewJob | None:
        return jsonld.JOB if not progress.is_paused(conn) and jsonld.is_behind(site, conn, position, moment) else None

    run_while(site, needed, _FAILED)


def _last_run(site: Site) -> Record:
    with site.db.read() as conn:
        newest: Record = runs.listing(conn, None, size=1).rows[0]
    return newest
