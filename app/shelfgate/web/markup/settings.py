"""The admin's side of JSON-LD: rollout by category, and the settings that shape the documents."""

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.accounts import Permission, merchants
from shelfgate.categories import current_templates
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import _
from shelfgate.jsonld import configuring, rollout, styles
from shelfgate.jsonld.mapping.addresses import DEFAULT_PATTERN
from shelfgate.jsonld.rollout import Mode
from shelfgate.web.access import actor, go_to, needs, site

views = Blueprint("jsonld_settings", __name__, url_prefix="/admin/jsonld")


@views.get("")
@needs(Permission.ADMINISTER)
def show() -> str:
    return _page(None)


@views.post("")
@needs(Permission.ADMINISTER)
def save() -> ResponseReturnValue:
    form = request.form

    def work(conn: Connection) -> bool:
        configuring.save_storefronts(conn, actor(), form["storefront_hosts"], allow_private="allow_private" in form)
        patterns = {shop.code: form.get(f"pattern-{shop.code}", "") for shop in merchants.visible_to(conn, actor())}
        by_code = form["sku_source"] == "code"
        return configuring.save_options(
            conn, actor(), by_code=by_code, image_hosts=form["image_hosts"], patterns=patterns
        )

    try:
        renders_again = site().db.transact(work)
    except Refusal as refusal:
        return _page(refusal.problem), 422
    if renders_again:
        flash(
            _("Saved. The settings are tried on every product. If the output changes, they wait here to be accepted.")
        )
        return go_to(url_for("jsonld_releases.index"))
    flash(_("Saved."))
    return go_to(url_for(".show"))


@views.post("/rollout")
@needs(Permission.ADMINISTER)
def switch() -> ResponseReturnValue:
    category, mode = request.form["category"], request.form["mode"]
    with site().db.read() as conn:
        if category not in current_templates(conn) or mode not in list(Mode):
            abort(400)
    site().db.transact(lambda conn: rollout.switch(conn, actor(), category, Mode(mode)))
    flash(_("The rollout is switched."))
    return go_to(url_for(".show"))


def _page(problem: Problem | None) -> str:
    with site().db.read() as conn:
        return render_template(
            "jsonld/settings.html",
            options=styles.options(conn),
            address=site().url(conn),
            categories=current_templates(conn),
            shops=merchants.visible_to(conn, actor()),
            modes=rollout.modes(conn),
            storefronts=configuring.storefronts(conn),
            default_pattern=DEFAULT_PATTERN,
            problem=problem,
        )
