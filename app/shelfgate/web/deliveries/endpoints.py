"""Admin views that add, edit, disable and delete webhook endpoints."""

from datetime import timedelta
from typing import Any

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.channels.webhooks import endpoints, signing, subscription
from shelfgate.channels.webhooks.subscription import Subscription
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db.rows import EndpointRow
from shelfgate.web.common import form_versions, forms
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.repeated_requests import shows_secret
from shelfgate.web.deliveries.messages import endpoint_numbered

views = Blueprint("webhook_setup", __name__, url_prefix="/deliveries/endpoints")


class EndpointForm(forms.PostForm):
    name = forms.Text(N_("Name"))
    url = forms.Text(N_("Address"))
    merchant = forms.Merchant(N_("Products of"))
    event_types = forms.Multiple(str, N_("What it gets"))
    alerts = forms.Flag(N_("Alerts"))
    batch_size = forms.Text(N_("Most events in a message"))
    per_minute = forms.Text(N_("Most messages a minute"))

    def subscription(self) -> Subscription:
        values = {field.name: field.data for field in self if field is not self.merchant}
        return Subscription(merchant_id=self.merchant.merchant_id, **values)


class RotateForm(forms.PostForm):
    hours = forms.Strict(forms.one_of(0, 24, 7 * 24))  # for which the old secret signs too


@views.route("/new", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
@shows_secret
def add() -> ResponseReturnValue:
    form = EndpointForm(obj=Subscription("", ""))
    if form.validate_on_submit():
        with form.catch_refusal():
            endpoint, secret = endpoints.add(site(), actor(), form.subscription())
            return _show_secret(endpoint.id, secret)
    return _form_page(form, None)


@views.route("/<int:endpoint_id>/edit", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    with site().db.read() as conn:
        stored = _stored(conn, endpoint)
    form = EndpointForm(**stored)
    if form.validate_on_submit():
        with form.catch_refusal():
            endpoints.change(site(), actor(), endpoint, form.subscription(), _check_version)
            return _flash_and_show(endpoint, _("The endpoint is saved."))
    return _form_page(form, endpoint)


@views.post("/<int:endpoint_id>/rotate")
@needs(Permission.ADMINISTER)
@shows_secret
def rotate(endpoint_id: int) -> ResponseReturnValue:
    endpoint, overlap = endpoint_numbered(endpoint_id), timedelta(hours=RotateForm().hours.data)
    return _show_secret(endpoint_id, endpoints.rotate(site(), actor(), endpoint, overlap))


@views.post("/<int:endpoint_id>/disable")
@needs(Permission.ADMINISTER)
def disable(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.disable(conn, actor(), endpoint))
    return _flash_and_show(endpoint, _("The endpoint is disabled."))


@views.post("/<int:endpoint_id>/enable")
@needs(Permission.ADMINISTER)
def enable(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.enable(conn, actor(), endpoint))
    return _flash_and_show(
        endpoint, _("The endpoint gets what happens from now on. A replay sends what it has missed.")
    )


@views.post("/<int:endpoint_id>/delete")
@needs(Permission.ADMINISTER)
def delete(endpoint_id: int) -> ResponseReturnValue:
    endpoint = endpoint_numbered(endpoint_id)
    site().db.transact(lambda conn: endpoints.delete(conn, actor(), endpoint))
    flash(_("“%(name)s” is deleted.", name=endpoint.name))
    return go_to(url_for("deliveries.index"))


def _check_version(conn: Connection, locked: EndpointRow) -> None:
    form_versions.compare("endpoint", EndpointForm.stored(**_stored(conn, locked)))


def _stored(conn: Connection, endpoint: EndpointRow) -> dict[str, Any]:
    return {"obj": endpoint, "merchant": endpoint.merchant_id and merchants.get(conn, endpoint.merchant_id).code}


def _form_page(form: EndpointForm, endpoint: EndpointRow | None) -> ResponseReturnValue:
    with site().db.read() as conn:
        choices = merchants.visible_to(conn, actor())
    return form.render("deliveries/endpoint_form.html", endpoint=endpoint, merchants=choices, limits=subscription)


def _show_secret(endpoint_id: int, secret: str) -> ResponseReturnValue:
    """Show a signing secret in this response only, never in a URL or a cookie."""
    endpoint = endpoint_numbered(endpoint_id)
    return render_template(
        "deliveries/secret.html", endpoint=endpoint, secret=secret, old_secrets=signing.old_secrets(endpoint)
    )


def _flash_and_show(endpoint: EndpointRow, message: str) -> ResponseReturnValue:
    flash(message)
    return go_to(url_for("webhooks.show", endpoint_id=endpoint.id))
