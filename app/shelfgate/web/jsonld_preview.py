"""Support's preview: what is served for a SKU, and why."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.accounts import Permission, merchants
from shelfgate.catalog import Live
from shelfgate.db import tables
from shelfgate.i18n import _
from shelfgate.jsonld import explaining, lookup, prices, recipes
from shelfgate.jsonld.explaining import Explanation
from shelfgate.supply import listings
from shelfgate.web import jsonld_parts
from shelfgate.web.access import actor, needs, number, product_numbered, site

views = Blueprint("jsonld_preview", __name__)


@views.get("/preview")
@needs(Permission.VIEW)
def find() -> ResponseReturnValue:
    text, visible = request.args.get("q", "").strip(), actor().sees(tables.spu.c.merchant_id)
    with site().db.read() as conn:
        found = lookup.matches(conn, text, recipes.load(site(), conn), visible) if text else []
    if len(found) == 1:
        return redirect(url_for(".show", spu_id=found[0].spu_id, sku=found[0].sku_id))
    return render_template("jsonld/find.html", text=text, found=found, is_cut=len(found) == lookup.LIMIT)


@views.get("/products/<int:spu_id>/jsonld")
@needs(Permission.VIEW)
def show(spu_id: int) -> str:
    live = product_numbered(spu_id)
    shown = explanation(live)
    with site().db.read() as conn:
        return render_template(
            "jsonld/preview.html",
            live=live,
            shown=shown,
            merchant=merchants.get(conn, live.merchant_id),
            tokens=jsonld_parts.highlighted(shown.document),
            pending=[jsonld_parts.section(_("What has not gone out yet"), shown.pending)] if shown.pending else [],
            timeline=prices.timeline(conn, live.id, shown.sku.id),
            waiting=listings.waiting_for_product(conn, live.merchant_id, live.key),
        )


@views.app_template_global("jsonld_of")
def explanation(live: Live) -> Explanation:
    """For the SKU that the request names, or else the first that is served."""
    with site().db.read() as conn:
        sku_id = number("sku")
        sku = explaining.first_served(conn, live) if sku_id is None else live.product.sku(sku_id) or abort(404)
        return explaining.explain(site(), conn, live, sku)
