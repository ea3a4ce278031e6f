"""Workers and their lanes."""

from flask import render_template
from sqlalchemy.exc import DBAPIError

from shelfgate.errors import ActionCode
from shelfgate.infra.accounts import Permission
from shelfgate.infra.jobs import Lane
from shelfgate.infra.jobs.broker import redis_failure
from shelfgate.infra.jobs.schedule import next_runs
from shelfgate.ops.reports import workers
from shelfgate.ops.retention import rounds
from shelfgate.web.common.access import Views, is_htmx, page_conn, read, site

views = Views("workers", __name__, url_prefix="/workers")


@views.get("", Permission.OPERATE)
def index() -> str:
    failure = redis_failure(site())
    return render_template(
        "monitoring/_workers.html" if is_htmx() else "monitoring/workers.html",
        redis_problem=failure and ActionCode.REDIS_UNAVAILABLE.error(cause=failure),
        workers=workers.listing(page_conn()),
        loads=workers.loads(page_conn()),
        failing=workers.failing(page_conn()),
        days=site().settings.retention_days,
        pruned=rounds.last(page_conn()),
        next_at=next_runs(page_conn()).get(rounds.DAILY.kind),
    )


@views.app_template_global()
def unattended_lanes() -> list[Lane]:
    """Return the lanes whose jobs have no worker. Error pages call this too, so it survives a database outage."""
    try:
        return read(workers.unattended)
    except DBAPIError:
        return []
