"""Liveness and readiness checks for load balancers and supervisors."""

from flask.typing import ResponseReturnValue
from sqlalchemy.exc import DBAPIError

from shelfgate.infra.accounts import Permission
from shelfgate.infra.jobs.broker import redis_failure
from shelfgate.ops.reports import workers
from shelfgate.web.common.access import Views, read, site

views = Views("health", __name__)


@views.get("/healthz", Permission.PUBLIC)
def alive() -> ResponseReturnValue:
    return {"status": "ok"}


@views.get("/readyz", Permission.PUBLIC)
def ready() -> ResponseReturnValue:
    """Answer 503 only if the database is down. Without Redis or workers, this process can still serve pages."""
    try:
        unattended = read(workers.unattended)
    except DBAPIError:
        return {"status": "the database cannot be reached"}, 503
    problems = []
    if redis_failure(site()):
        problems.append("Redis cannot be reached or written to")
    if unattended:
        problems.append("jobs are waiting, and no worker is running for them")
    return {"status": "degraded", "problems": problems} if problems else {"status": "ok"}
