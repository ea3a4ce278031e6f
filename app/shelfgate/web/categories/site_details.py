"""The site's address and currency."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.site import ADDRESS, CURRENCY, stored_setting
from shelfgate.ops.reports import first_run
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import Field, Fields
from shelfgate.web.home import guide_or

views = Blueprint("site_details", __name__, url_prefix="/admin/site")


@views.route("", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit() -> ResponseReturnValue:
    problem = None
    if request.method == "POST":
        try:
            site().db.transact(_save)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The site's address and currency are saved."))
            return go_to(guide_or(url_for(".edit")))
    with site().db.read() as conn:
        page = render_template(
            "categories/site.html",
            address=stored_setting(conn, ADDRESS),
            currency=stored_setting(conn, CURRENCY),
            fields=_fields(conn),
            settings=site().settings,
            problem=problem,
        )
    return page, 422 if problem else 200


def _save(conn: Connection) -> None:
    form_versions.check(conn, "site", lambda: _fields(conn))
    first_run.describe_site(conn, actor(), request.form.get("address", ""), request.form.get("currency", ""))


def _fields(conn: Connection) -> Fields:
    return {
        "address": Field(_("The shop's address"), stored_setting(conn, ADDRESS)),
        "currency": Field(_("Currency"), stored_setting(conn, CURRENCY)),
    }
