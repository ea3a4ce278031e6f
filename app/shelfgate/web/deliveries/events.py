"""The event log, and the events of one product with the consumers that have had them."""

import orjson
from flask import Blueprint, render_template, request

from shelfgate.catalog.outbox import EventType, Selection, feed
from shelfgate.channels.receipts import receipts
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.web.common.access import actor, merchant_chosen, needs, number, product_numbered, site

views = Blueprint("events", __name__)


@views.app_template_filter("indented_json")
def indented_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z).decode()


@views.get("/deliveries/events")
@needs(Permission.AUDIT)
def index() -> str:
    merchant, kind = merchant_chosen(request.args.get("merchant")), request.args.get("type")
    selection = Selection(
        types=[one for one in EventType if one == kind] if kind else None,
        merchant_id=merchant.id if merchant else None,
        trace_id=request.args.get("trace", "").strip().lower()[:64] or None,
    )
    with site().db.read() as conn:
        return render_template(
            "deliveries/events.html",
            page=feed.changes_before(conn, number("after"), selection),
            type_choices=[(one, one) for one in EventType],
            is_filtered=selection != feed.EVERYTHING,
            merchants=merchants.visible_to(conn, actor()),
            events_of=feed.events_of,
        )


@views.get("/products/<int:spu_id>/events")
@needs(Permission.AUDIT)
def of_product(spu_id: int) -> str:
    live = product_numbered(spu_id)
    with site().db.read() as conn:
        page = feed.changes_before(conn, number("after"), Selection(spu_id=spu_id), size=10)
        return render_template(
            "deliveries/product.html",
            live=live,
            page=page,
            receipts=receipts(conn, page.rows),
            events_of=feed.events_of,
        )
