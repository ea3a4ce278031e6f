"""The search box in the header: SKUs, products, tasks, trace ids, and rows that wait or have failed."""

from functools import partial

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection, false, or_, select

from shelfgate.channels import search
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Page, Record
from shelfgate.infra.db.tables import sku, spu, task
from shelfgate.model.keys import fold
from shelfgate.pipeline import listings, unpublished
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, load_merchant, page_conn, site

views = Views("search", __name__)

_MAX_RESULTS = 10
_RECENT_TASKS = 2000  # whose titles are searched; they have no index


class SearchQuery(forms.QueryForm):
    q = forms.Text()

    def filters(self) -> search.ProductFilters:
        merchant = load_merchant(None)
        return search.ProductFilters(self.q.data, merchant.id if merchant else None)


@views.get("/search", Permission.VIEW)
def results() -> ResponseReturnValue:
    query = SearchQuery()
    filters, page = query.filters(), partial(render_template, "search/results.html", search_query=query)
    text = filters.text
    if not text:
        return page(text=text, products=search.SearchResult(Page([], None)), tasks=[], attempts=[])
    products = search.listing(page_conn(), filters, actor().sees(spu.c.merchant_id), size=_MAX_RESULTS)
    named = or_(task.c.public_id == text.lower(), task.c.trace_id == text.lower())
    seen = actor().sees(task.c.merchant_id + 0)  # the addition keeps SQLite off all of a merchant's tasks
    task_ids = list(page_conn().scalars(select(task.c.id).where(named, seen).limit(_MAX_RESULTS)))
    tasks = _tasks(page_conn(), task_ids or _task_ids_by_title(page_conn(), text))
    places = [url_for("products.show", spu_id=spu_id) for spu_id in products.exact]
    places += [url_for("tasks.show", task_id=row.public_id) for row in tasks if task_ids]
    if not (products.page.rows or tasks):
        places = [url_for("products.show", spu_id=spu_id) for spu_id in _by_sku_id(page_conn(), text)]
    if len(places) == 1:
        return redirect(places[0])
    summaries = search.sku_summaries(page_conn(), products.page)
    attempts = unpublished.find(page_conn(), site().blobs, actor(), text)
    return page(text=text, products=products, summaries=summaries, tasks=tasks, attempts=attempts)


def _tasks(conn: Connection, task_ids: list[int]) -> list[Record]:
    return listings.tasks(conn, actor(), task.c.id.in_(task_ids), routine=None).rows if task_ids else []


def _task_ids_by_title(conn: Connection, text: str) -> list[int]:
    visible = select(task.c.id, task.c.title).where(actor().sees(task.c.merchant_id), task.c.routine == false())
    recent, words = conn.execute(visible.order_by(task.c.id.desc()).limit(_RECENT_TASKS)), fold(text).split()
    return [task_id for task_id, title in recent if all(word in fold(title) for word in words)][:_MAX_RESULTS]


def _by_sku_id(conn: Connection, text: str) -> list[int]:
    """Return the product of the SKU with this id. Any small number is an id, so the search tries this last."""
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        return []
    return list(conn.scalars(select(sku.c.spu_id).where(sku.c.id == int(text), actor().sees(sku.c.merchant_id))))
