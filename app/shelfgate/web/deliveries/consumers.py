"""The Deliveries page: every consumer's watermark and lag, with pause, resume and replay."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import ngettext
from sqlalchemy import Connection

from shelfgate import clock, outbox
from shelfgate.accounts import Permission
from shelfgate.cache import consumer as product_cache
from shelfgate.db import Record
from shelfgate.errors import DeliveryCode, Refusal
from shelfgate.i18n import _
from shelfgate.outbox import Standing, consumers, log
from shelfgate.search import consumer as search_index
from shelfgate.web.access import actor, go_to, is_htmx, moment_typed, needs, number, site
from shelfgate.web.deliveries.words import state_of
from shelfgate.webhooks import endpoints
from shelfgate.webhooks.subscription import host_of
from shelfgate.work.jobs import last_errors
from shelfgate.work.presence import heard_from

views = Blueprint("deliveries", __name__, url_prefix="/deliveries")
views.add_app_template_filter(host_of, "host")

# The other consumers' jobs are named after them.
_JOBS = {one.CONSUMER: str(one.JOB.singleton) for one in (search_index, product_cache)}


@dataclass(frozen=True)
class Line:
    standing: Standing | None
    endpoint: Record | None = None
    error: str | None = None  # of its job

    @property
    def state(self) -> str:
        return state_of(self.standing, self.endpoint, self.error)


@views.get("")
@needs(Permission.OPERATE)
def index() -> str:
    with site().db.read() as conn:
        by_name = {one.name: one for one in outbox.standings(conn)}
        failing = last_errors(conn, [*by_name, *_JOBS.values()])
        errors = {name: failing.get(_JOBS.get(name, name)) for name in by_name}
        hooks = [Line(by_name.pop(e.consumer, None), e, errors.get(e.consumer)) for e in endpoints.listing(conn)]
        own = [Line(one, error=errors.get(name)) for name, one in by_name.items()]
        return render_template(
            "deliveries/_consumers.html" if is_htmx() else "deliveries/index.html",
            own=own,
            hooks=hooks,
            head=outbox.head(conn),
            soon=clock.now() + timedelta(seconds=2),
            is_moving=any(line.state in ("delivering", "failing") for line in own + hooks),
            is_unattended=not heard_from(conn),
        )


@views.post("/pause")
@needs(Permission.OPERATE)
def pause() -> ResponseReturnValue:
    standing = _asked_for()
    site().db.transact(lambda conn: consumers.pause(conn, actor(), standing.name))
    return _done(_("“%(name)s” is paused. Its events wait until it is resumed.", name=standing.title))


@views.post("/resume")
@needs(Permission.OPERATE)
def resume() -> ResponseReturnValue:
    standing = _asked_for()
    site().db.transact(lambda conn: consumers.resume(conn, actor(), standing.name))
    return _done(_("“%(name)s” is resumed.", name=standing.title))


@views.route("/replay", methods=["GET", "POST"])
@needs(Permission.OPERATE)
def replay() -> ResponseReturnValue:
    standing, problem = _asked_for(), None
    if request.method == "POST":
        try:
            count = site().db.transact(lambda conn: consumers.replay(conn, actor(), standing.name, _start(conn)))
        except Refusal as refusal:
            problem = refusal.problem
        else:
            if not count:
                return _done(_("“%(name)s” has had nothing since then, so nothing is replayed.", name=standing.title))
            name = standing.title
            return _done(
                ngettext(
                    "“%(name)s” gets %(num)s change again.", "“%(name)s” gets %(num)s changes again.", count, name=name
                )
            )
    with site().db.read() as conn:
        oldest = log.oldest(conn)
        page = render_template(
            "deliveries/replay.html",
            standing=standing,
            oldest=oldest,
            oldest_at=outbox.time_of(conn, oldest),
            zone=site().settings.time_zone.key,
            problem=problem,
        )
    return page, 422 if problem else 200


def _start(conn: Connection) -> int | datetime:
    if "since" in request.form:
        return moment_typed("since")
    if (position := number("position")) is None:
        typed = request.form.get("position", "")[:30]
        raise DeliveryCode.POSITION_INVALID.refusal("position", value=typed, last=outbox.head(conn))
    return position


def _asked_for() -> Standing:
    with site().db.read() as conn:
        return consumers.standing(conn, request.values.get("consumer", "")) or abort(404)


def _done(message: str) -> ResponseReturnValue:
    """Back to the endpoint's page, if that is where it was asked for."""
    flash(message)
    endpoint_id = number("endpoint_id")
    return go_to(url_for("webhooks.show", endpoint_id=endpoint_id) if endpoint_id else url_for(".index"))
