"""Bringing the JSON-LD up to date in this process. Workers that are running share the work."""

import time
from collections.abc import Callable

from sqlalchemy import Connection, select

from shelfgate import clock, outbox
from shelfgate.accounts import COMMAND_LINE
from shelfgate.db.tables import job
from shelfgate.errors import MarkupCode
from shelfgate.jsonld import consumer, mirror, progress, recipes
from shelfgate.runner.execute import MAX_ATTEMPTS, run_job
from shelfgate.site import Site
from shelfgate.work import NewJob, ensure

_PAUSE_SECONDS = 0.05


def build_now(site: Site, *, full: bool = False) -> None:
    """Returns when all that had happened before the call is in a release, and the mirror shows what is served."""
    recipes.announce(site, insist=True)
    with site.db.read() as conn:
        if progress.is_paused(conn):
            raise MarkupCode.DELIVERY_PAUSED.refusal()
        position, moment = outbox.head(conn), clock.now()
    if full:
        site.db.transact(lambda conn: progress.rebuild(conn, COMMAND_LINE))
    _run_while(site, lambda conn: consumer.JOB if consumer.is_behind(site, conn, position, moment) else None)
    mirror_now(site)


def mirror_now(site: Site) -> None:
    _run_while(site, lambda conn: next(mirror.wanted(site, conn), None))


def _run_while(site: Site, needed: Callable[[Connection], NewJob | None]) -> None:
    while True:
        with site.db.read() as conn:
            new = needed(conn)
            if new is None:
                return
            row = conn.execute(select(job).where(job.c.singleton == new.singleton)).first()
        if row is None:
            ensure(site.db, new)
        elif row.due_at > clock.now() or not run_job(site, row.id):
            if row.last_error and row.attempts >= MAX_ATTEMPTS and not row.lease_token:
                raise MarkupCode.BUILD_FAILED.refusal(cause=row.last_error)
            time.sleep(_PAUSE_SECONDS)
