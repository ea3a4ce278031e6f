"""Administering merchants."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db.rows import MerchantRow
from shelfgate.infra.site import CURRENCY, stored_setting
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues
from shelfgate.web.home import guide_or

views = Blueprint("merchants", __name__, url_prefix="/admin/merchants")


@views.get("")
@needs(Permission.ADMINISTER)
def index() -> str:
    with site().db.read() as conn:
        return render_template("accounts/merchants.html", merchants=merchants.visible_to(conn, actor()))


@views.route("/new", methods=["GET", "POST"])
@views.route("/named/<merchant_code>", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit(merchant_code: str | None = None) -> ResponseReturnValue:
    merchant, form = merchant_chosen(merchant_code), request.form
    shown = {"merchant": merchant, "fields": _fields(merchant) if merchant else {}}
    if request.method == "GET":
        with site().db.read() as conn:
            defaults = {
                "usual_currency": stored_setting(conn, CURRENCY),
                "is_first": not merchants.visible_to(conn, actor()),
            }
        return render_template("accounts/merchant.html", problem=None, **shown, **defaults)

    def save(conn: Connection) -> None:
        name, trusted, currency = form.get("name", ""), "trusted" in form, form.get("currency")
        if merchant:
            form_versions.check(conn, "merchant", lambda: _fields(merchants.get(conn, merchant.id)))
            merchants.change(conn, actor(), merchant, name=name, trusted=trusted, currency=currency)
        else:
            merchants.add(conn, actor(), form.get("code", ""), name=name, trusted=trusted, currency=currency)

    try:
        site().db.transact(save)
    except Refusal as refusal:
        return render_template("accounts/merchant.html", problem=refusal.problem, **shown), 422
    flash(_("The merchant is saved."))
    return go_to(guide_or(url_for(".index")))


def _fields(merchant: MerchantRow) -> StoredValues:
    return {
        "name": StoredValue(_("Name"), merchant.name),
        "currency": StoredValue(_("Default currency"), merchant.currency),
        "trusted": StoredValue(_("Trusted"), merchant.trusted),
    }
