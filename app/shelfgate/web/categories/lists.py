"""The lists of brands and of cities."""

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import ngettext
from sqlalchemy import Connection

from shelfgate.catalog.categories import MasterDataKind, brands, cities
from shelfgate.errors import Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record
from shelfgate.pipeline.dead_letters import retry_mapped
from shelfgate.web.categories.mappings import tell_of_resending
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

views = Blueprint("master_lists", __name__, url_prefix="/master-data")


@views.route("/brands", methods=["GET", "POST"])
@needs(Permission.OPERATE)
def brand_list() -> ResponseReturnValue:

    def add(conn: Connection) -> tuple[list[str], bool]:
        added = brands.add(conn, actor(), request.form.get("names", ""))
        return added, retry_mapped.request(conn, actor(), MasterDataKind.BRAND, *added)

    problem = None
    if request.method == "POST":
        try:
            added, resent = site().db.transact(add)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            message = ngettext("%(num)s brand is added.", "%(num)s brands are added.", len(added))
            flash(message if added else _("Those brands are on the list already."))
            tell_of_resending(resent)
            return go_to(url_for(".brand_list"))
    with site().db.read() as conn:
        page = brands.listing(conn, request.args.get("q", ""), request.args.get("after"))
    return render_template("categories/master/brands.html", page=page, problem=problem), 422 if problem else 200


@views.post("/brands/remove")
@needs(Permission.OPERATE)
def remove_brand() -> ResponseReturnValue:
    site().db.transact(lambda conn: brands.remove(conn, actor(), request.form["name"]))
    flash(_("The brand is removed. Products keep its name."))
    return go_to(url_for(".brand_list"))


@views.route("/cities", methods=["GET", "POST"])
@needs(Permission.OPERATE)
def city_list() -> ResponseReturnValue:
    """Beside the list stands the form for the city that `code` names in the address, or for a new one."""
    with site().db.read() as conn:
        city = (cities.find(conn, request.args["code"]) or abort(404)) if "code" in request.args else None
        page = cities.listing(conn, request.args.get("q", ""), request.args.get("after"))
    problem, form = None, request.form
    if request.method == "POST":
        typed = (city.code if city else form.get("code", ""), form.get("name", ""), form.get("country", ""))

        def save(conn: Connection) -> bool:
            if city:
                form_versions.check(conn, "city", lambda: _city_fields(cities.find(conn, city.code)))
            cities.save(conn, actor(), *typed, is_new=city is None)
            return retry_mapped.request(conn, actor(), MasterDataKind.CITY, *typed[:2])

        try:
            resent = site().db.transact(save)
        except Refusal as refusal:
            problem = refusal.problem
        else:
            flash(_("The city is saved."))
            tell_of_resending(resent)
            return go_to(url_for(".city_list"))
    shown = {"page": page, "city": city, "fields": _city_fields(city), "problem": problem}
    return render_template("categories/master/cities.html", **shown), 422 if problem else 200


@views.post("/cities/remove")
@needs(Permission.OPERATE)
def remove_city() -> ResponseReturnValue:
    site().db.transact(lambda conn: cities.remove(conn, actor(), request.form["code"]))
    flash(_("The city is removed. Products keep its code."))
    return go_to(url_for(".city_list"))


def _city_fields(city: Record | None) -> StoredValues:
    return {
        "name": StoredValue(_("Name"), city and city.name),
        "country": StoredValue(_("Country"), city and city.country),
    }
