"""Bringing the JSON-LD up to date in this process. Workers that are running share the work."""

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.channels.jsonld import consumer, mirror, progress, styles
from shelfgate.errors import MarkupCode
from shelfgate.infra.accounts import COMMAND_LINE
from shelfgate.infra.jobs import NewJob
from shelfgate.infra.site import Site
from shelfgate.worker.foreground import run_while


def build_now(site: Site, *, full: bool = False) -> None:
    """Returns when all that had happened before the call is in a release, and the mirror shows what is served."""
    styles.register_templates(site.db, again=True)
    progress.end_long_pause(site.db)
    with site.db.read() as conn:
        _refuse_if_paused(conn)
        position, moment = outbox.head(conn), clock.now()
    if full:
        site.db.transact(lambda conn: progress.rebuild(conn, COMMAND_LINE))

    def needed(conn: Connection) -> NewJob | None:
        _refuse_if_paused(conn)
        return consumer.JOB if consumer.is_behind(site, conn, position, moment) else None

    run_while(site, needed, MarkupCode.BUILD_FAILED)
    mirror_now(site)


def mirror_now(site: Site) -> None:
    run_while(site, lambda conn: next(mirror.due_jobs(site, conn), None), MarkupCode.BUILD_FAILED)


def _refuse_if_paused(conn: Connection) -> None:
    if progress.is_paused(conn):
        raise MarkupCode.DELIVERY_PAUSED.refusal()
