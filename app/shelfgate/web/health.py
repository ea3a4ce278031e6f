"""For load balancers and supervisors."""

from flask import Blueprint
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import DBAPIError

from shelfgate import outbox
from shelfgate.accounts import Permission
from shelfgate.web.access import needs, site

views = Blueprint("health", __name__)


@views.get("/healthz")
@needs(Permission.PUBLIC)
def alive() -> ResponseReturnValue:
    return {"status": "ok"}


@views.get("/readyz")
@needs(Permission.PUBLIC)
def ready() -> ResponseReturnValue:
    """Redis does not count: without it the console still works, and jobs wait."""
    try:
        with site().db.read() as conn:
            outbox.head(conn)
    except DBAPIError:
        return {"status": "the database cannot be reached"}, 503
    return {"status": "ok"}
