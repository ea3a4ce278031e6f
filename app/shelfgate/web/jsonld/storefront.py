"""The demo's shop page. It gets its JSON-LD as any storefront would: over HTTP, with the storefront client."""

from functools import cache

from flask import abort, render_template
from sqlalchemy import select

from shelfgate import catalog, clock, stock
from shelfgate.channels.jsonld.mapping.text import plain_text
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import tables
from shelfgate.infra.site import stored_setting
from shelfgate.model.document import Status
from shelfgate.model.offer import availability, price_at
from shelfgate.storefront import Client
from shelfgate.web.common.access import Views, site

views = Views("jsonld_storefront", __name__)


@views.get("/p/<int:sku_id>.html", Permission.PUBLIC)
def product(sku_id: int) -> str:
    with site().db.read() as conn:
        spu_id = conn.scalar(select(tables.sku.c.spu_id).where(tables.sku.c.id == sku_id))
        if spu_id is None or not stored_setting(conn, "demo"):
            abort(404)
        live = catalog.by_id(conn, [spu_id])[spu_id]
        variants = {sku.id: sku for sku in live.product.skus if live.status_of(sku) != Status.OFFLINE}
        sku = variants.get(sku_id) or abort(404)
        balance = stock.balances(conn, [sku_id]).get(sku_id)
        shop, address = merchants.get(conn, live.merchant_id), stored_setting(conn, "console_address")
    return render_template(
        "jsonld/storefront.html",
        jsonld=_client(address),
        shop=shop,
        live=live,
        sku=sku,
        variants=variants.values(),
        price=price_at(sku, clock.now()),
        availability=availability(sku, balance.available if balance else None),
        description=plain_text(live.product.description),
    )


@cache
def _client(address: str) -> Client:
    return Client(address, timeout=2)
