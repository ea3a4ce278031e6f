"""Setting webhook endpoints up, which only admins may."""

from datetime import timedelta

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.channels.webhooks import endpoints, signing, subscription
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import Record
from shelfgate.infra.db.rows import EndpointRow
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, number, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues
from shelfgate.web.common.repeated_requests import shows_secret
from shelfgate.web.deliveries.messages import endpoint_numbered

views = Blueprint("webhook_setup", __name__, url_prefix="/deliveries/endpoints")

_OVERLAP_HOURS = (0, 24, 7 * 24)


@views.route("/new", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
@shows_secret
def add() -> ResponseReturnValue:
    if request.method == "GET":
        return _form(None)
    try:
        endpoint, secret = endpoints.add(site(), actor(), _asked())
    except Refusal as refusal:
        return _form(None, refusal.problem)
    return _show_secret(endpoint.id, secret)


@views.route("/<int:endpoint_id>/edit", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    if request.method == "GET":
        return _form(endpoint)
    try:
        endpoints.change(site(), actor(), endpoint, _asked(), _check_version)
    except Refusal as refusal:
        return _form(endpoint, refusal.problem)
    return _done(endpoint, _("The endpoint is saved."))


@views.post("/<int:endpoint_id>/rotate")
@needs(Permission.ADMINISTER)
@shows_secret
def rotate(endpoint_id: int) -> ResponseReturnValue:
    endpoint, hours = endpoint_numbered(endpoint_id), number("hours")
    if hours is None or hours not in _OVERLAP_HOURS:
        abort(400)
    return _show_secret(endpoint_id, endpoints.rotate(site(), actor(), endpoint, timedelta(hours=hours)))


@views.post("/<int:endpoint_id>/disable")
@needs(Permission.ADMINISTER)
def disable(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.disable(conn, actor(), endpoint))
    return _done(endpoint, _("The endpoint is disabled."))


@views.post("/<int:endpoint_id>/enable")
@needs(Permission.ADMINISTER)
def enable(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.enable(conn, actor(), endpoint))
    return _done(endpoint, _("The endpoint gets what happens from now on. A replay sends what it has missed."))


@views.post("/<int:endpoint_id>/delete")
@needs(Permission.ADMINISTER)
def delete(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.delete(conn, actor(), endpoint))
    flash(_("“%(name)s” is deleted.", name=endpoint.name))
    return go_to(url_for("deliveries.index"))


def _asked() -> Subscription:
    form, merchant = request.form, merchant_chosen(request.form.get("merchant"))
    return Subscription(
        name=form.get("name", ""),
        url=form.get("url", ""),
        event_types=form.getlist("event_types"),
        alerts="alerts" in form,
        merchant_id=merchant.id if merchant else None,
        batch_size=form.get("batch_size", ""),
        per_minute=form.get("per_minute", ""),
    )


def _fields(conn: Connection, endpoint: EndpointRow) -> StoredValues:
    return {
        "name": StoredValue(_("Name"), endpoint.name),
        "url": StoredValue(_("Address"), endpoint.url),
        "merchant": StoredValue(
            _("Products of"), endpoint.merchant_id and merchants.get(conn, endpoint.merchant_id).code
        ),
        "event_types": StoredValue(_("What it gets"), list(endpoint.event_types)),
        "alerts": StoredValue(_("Alerts"), endpoint.alerts),
        "batch_size": StoredValue(_("Most events in a message"), endpoint.batch_size),
        "per_minute": StoredValue(_("Most messages a minute"), endpoint.per_minute),
    }


def _check_version(conn: Connection, locked: Record) -> None:
    form_versions.compare("endpoint", _fields(conn, locked))


def _form(endpoint: EndpointRow | None, problem: Problem | None = None) -> ResponseReturnValue:
    with site().db.read() as conn:
        page = render_template(
            "deliveries/endpoint_form.html",
            endpoint=endpoint,
            values=endpoint or Subscription("", ""),
            merchants=merchants.visible_to(conn, actor()),
            fields=_fields(conn, endpoint) if endpoint else {},
            limits=subscription,
            problem=problem,
        )
    return page, 422 if problem else 200


def _show_secret(endpoint_id: int, secret: str) -> ResponseReturnValue:
    """The secret is in this one response, and never in an address or a cookie."""
    endpoint = endpoint_numbered(endpoint_id)
    return render_template(
        "deliveries/secret.html", endpoint=endpoint, secret=secret, old_secrets=signing.old_secrets(endpoint)
    )


def _done(endpoint: EndpointRow, message: str) -> ResponseReturnValue:
    flash(message)
    return go_to(url_for("webhooks.show", endpoint_id=endpoint.id))
