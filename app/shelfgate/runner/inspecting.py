"""A whole inspection in this process, with the repairs, take-downs and hand-backs that follow from it."""

from sqlalchemy import Connection, select

from shelfgate import clock, outbox
from shelfgate.accounts import SYSTEM, Actor
from shelfgate.db import Record
from shelfgate.db.tables import task
from shelfgate.errors import QualityCode
from shelfgate.inspections import consumer as quality
from shelfgate.inspections import rechecking, runs, taking_down
from shelfgate.jsonld import consumer as jsonld
from shelfgate.jsonld import progress
from shelfgate.runner.embedded import finish_task
from shelfgate.runner.foreground import run_out, run_while
from shelfgate.search import consumer as search_index
from shelfgate.site import Site
from shelfgate.supply.ownership import handing_back
from shelfgate.supply.statuses import BUSY, TaskType
from shelfgate.work import NewJob, ensure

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
    taking_down.allow(site, by, seen)
    _follow_up(site)
    return _last_run(site)


def _follow_up(site: Site) -> None:
    run_out(site, taking_down.KIND, _FAILED)
    run_out(site, handing_back.ROUND.kind, _FAILED)
    made = (task.c.operator_id == SYSTEM.name) & task.c.status.in_(BUSY)
    with site.db.read() as conn:
        task_ids = conn.scalars(select(task.c.id).where(made, task.c.task_type == TaskType.OPS_EDIT)).all()
    for task_id in task_ids:
        finish_task(site, task_id)
    _render(site)
    _catch_up(site, quality.CONSUMER, quality.JOB)
    ensure(site.db, rechecking.EVERY_MINUTE.job)
    run_out(site, rechecking.EVERY_MINUTE.kind, _FAILED)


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
        return runs.listing(conn, None, size=1).rows[0]
