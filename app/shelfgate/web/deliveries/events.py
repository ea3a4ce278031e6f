"""The event log, and the events of one product with the consumers that have had them."""

import orjson
from flask import render_template

from shelfgate.catalog.outbox import EventFilter, EventType, feed
from shelfgate.channels.receipts import receipts
from shelfgate.infra.accounts import Permission
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, load_product, page_conn

views = Views("events", __name__)


class EventsQuery(forms.PageQuery):
    merchant = forms.Merchant()
    type = forms.Text()
    trace = forms.Search(64)

    def selection(self) -> EventFilter:
        types = [kind for kind in EventType if kind == self.type.data] if self.type.data else None
        return EventFilter(types=types, merchant_id=self.merchant.merchant_id, trace_id=self.trace.data.lower() or None)


@views.app_template_filter("indented_json")
def indented_json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z).decode()


@views.get("/deliveries/events", Permission.AUDIT)
def index() -> str:
    query = EventsQuery()
    return render_template(
        "deliveries/events.html",
        query=query,
        page=feed.changes_before(page_conn(), query.after.data, query.selection()),
        type_choices=[(kind, kind) for kind in EventType],
        is_filtered=query.selection() != feed.EVERYTHING,
        events_of=feed.events_of,
    )


@views.get("/products/<int:spu_id>/events", Permission.AUDIT)
def of_product(spu_id: int) -> str:
    live = load_product(spu_id)
    page = feed.changes_before(page_conn(), forms.cursor(), EventFilter(spu_id=spu_id), size=10)
    return render_template(
        "deliveries/product.html",
        live=live,
        page=page,
        receipts=receipts(page_conn(), page.rows),
        events_of=feed.events_of,
    )
