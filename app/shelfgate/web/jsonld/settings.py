"""The admin's side of JSON-LD: rollout by category, and the settings that shape the documents."""

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection
from werkzeug.datastructures import ImmutableMultiDict

from shelfgate.catalog.categories import current_templates
from shelfgate.channels.jsonld import rollout, settings, styles
from shelfgate.channels.jsonld.mapping.addresses import DEFAULT_PATTERN
from shelfgate.channels.jsonld.rollout import RolloutMode
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.jobs import ensure
from shelfgate.model.shipped import shipped
from shelfgate.ops.reports import site_totals
from shelfgate.web.common import form_versions
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues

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
        form_versions.check(conn, "jsonld", lambda: _fields(conn))
        settings.save_storefronts(conn, actor(), form["storefront_hosts"], allow_private="allow_private" in form)
        patterns = {shop.code: form.get(f"pattern-{shop.code}", "") for shop in merchants.visible_to(conn, actor())}
        by_code = form["sku_source"] == "code"
        return settings.save_options(conn, actor(), by_code=by_code, image_hosts=form["image_hosts"], patterns=patterns)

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
        if category not in current_templates(conn) or mode not in list(RolloutMode):
            abort(400)

    def work(conn: Connection) -> None:
        form_versions.check(conn, "rollout", lambda: {category: _rollout_fields(conn)[category]})
        rollout.switch(conn, actor(), category, RolloutMode(mode))

    try:
        site().db.transact(work)
    except Refusal as refusal:
        request.form = ImmutableMultiDict()  # every form of the page shows what is stored
        return _page(refusal.problem), 422
    ensure(site().db, site_totals.ROUND.job)  # a large site's coverage would be wrong until the next round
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
            storefronts=settings.storefronts(conn),
            default_pattern=DEFAULT_PATTERN,
            fields=_fields(conn),
            rollout_fields=_rollout_fields(conn),
            problem=problem,
        )


def _fields(conn: Connection) -> StoredValues:
    options, storefronts = styles.options(conn), settings.storefronts(conn)
    sources = {"id": _("Shelfgate's id"), "code": _("The merchant's code")}
    return {
        "sku_source": StoredValue(_("The value of sku"), options.sku_source, sources),
        "image_hosts": StoredValue(_("Allowed image hosts"), list(options.image_hosts), is_textarea=True),
        "storefront_hosts": StoredValue(_("Storefront hosts"), list(storefronts.hosts), is_textarea=True),
        "allow_private": StoredValue(_("They may be on a private network"), storefronts.allow_private),
    } | {
        f"pattern-{shop.code}": StoredValue(f"{_('Product URLs')} · {shop.name}", options.url_patterns.get(shop.code))
        for shop in merchants.visible_to(conn, actor())
    }


def _rollout_fields(conn: Connection) -> StoredValues:
    modes = rollout.modes(conn)
    names: dict[str, str] = {RolloutMode.OFF: _("Off"), RolloutMode.INLINE: _("Inline"), RolloutMode.EDGE: _("Edge")}
    return {
        code: StoredValue(shipped(template.name), modes.get(code, RolloutMode.INLINE), names, input_name="mode")
        for code, template in current_templates(conn).items()
    }
