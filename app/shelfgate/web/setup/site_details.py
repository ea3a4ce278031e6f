"""The site's address and currency."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.accounts import Permission
from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.reports import first_run
from shelfgate.site import ADDRESS, CURRENCY, stored_setting
from shelfgate.web.access import actor, go_to, needs, site
from shelfgate.web.home import guide_or

views = Blueprint("site_details", __name__, url_prefix="/admin/site")


@views.route("", methods=["GET", "POST"])
@needs(Permission.ADMINISTER)
def edit() -> ResponseReturnValue:
    problem = None
    if request.method == "POST":
        address, currency = request.form.get("address", ""), request.form.get("currency", "")
        try:
            site().db.transact(lambda conn: first_run.describe_site(conn, actor(), address, currency))
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The site's address and currency are saved."))
            return go_to(guide_or(url_for(".edit")))
    with site().db.read() as conn:
        page = render_template(
            "admin/site.html",
            address=stored_setting(conn, ADDRESS),
            currency=stored_setting(conn, CURRENCY),
            settings=site().settings,
            problem=problem,
        )
    return page, 422 if problem else 200
