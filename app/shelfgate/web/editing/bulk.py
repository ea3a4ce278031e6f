"""Editing many products at once."""

from dataclasses import replace

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.catalog.categories import current_templates, master_data
from shelfgate.errors import ActionCode, Problem, Refusal
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record, tables
from shelfgate.sources.bulk_edits import bulk
from shelfgate.sources.bulk_edits.bulk_form import Asked
from shelfgate.web.common.access import actor, go_to, needs, site
from shelfgate.web.products import filters_asked

views = Blueprint("bulk", __name__, url_prefix="/products/bulk")

_MAX_TICKED = 1000
COUNTED_UNASKED = 5000  # products; counting a million takes seconds


@views.get("")
@needs(Permission.SUBMIT)
def choose() -> str:
    return _page(*_selection())


@views.post("")
@needs(Permission.SUBMIT)
def start() -> ResponseReturnValue:
    selection, spanned = _selection()
    if len(spanned) != 1:
        return _page(selection, spanned), 422
    asked = Asked(request.form, site().settings.time_zone)
    try:
        with site().db.read() as conn:
            currencies = bulk.skus_by_currency(conn, selection, _most())
            operation = asked.operation(current_templates(conn), master_data(conn), currencies)
        task = bulk.start(site(), actor(), selection, operation, request.form["token"], asked.run_at())
    except Refusal as refusal:
        return _page(selection, spanned, refusal.problem), 422
    return go_to(url_for("tasks.show", task_id=task.public_id))


def _most() -> int | None:
    return None if request.args.get("count") else COUNTED_UNASKED


def _selection() -> tuple[bulk.Selection, list[Record]]:
    """With the merchants that it spans. If that is just one, its filters name that one."""
    ticked = sorted({n for n in request.values.getlist("product", type=int) if 0 < n < 2**62})
    # Were an empty list let through, it would mean the whole filter.
    if ("ticked" in request.values or "product" in request.values) and not 0 < len(ticked) <= _MAX_TICKED:
        raise ActionCode.NOTHING_CHOSEN.refusal()
    selection = bulk.Selection(filters_asked(), ticked)
    with site().db.read() as conn:
        found = bulk.by_merchant(conn, selection, actor(), _most())
    spanned = [merchant for merchant in found if actor().can_for(Permission.SUBMIT, merchant.id)]
    if len(spanned) == 1:
        selection = replace(selection, filters=replace(selection.filters, merchant_id=spanned[0].id))
    return selection, spanned


def _page(selection: bulk.Selection, spanned: list[Record], problem: Problem | None = None) -> str:
    filters = selection.filters
    asked = {"q": filters.q, "status": filters.status, "category": filters.category, "product": selection.ticked}
    with site().db.read() as conn:
        settled = len(spanned) == 1
        titles = selection.query(conn).add_columns(tables.spu.c.title).order_by(tables.spu.c.product_key).limit(5)
        return render_template(
            "editing/bulk.html",
            asked={name: value for name, value in asked.items() if value},
            spanned=spanned,
            currencies=bulk.skus_by_currency(conn, selection, _most()) if settled else {},
            most=COUNTED_UNASKED,
            sample=conn.execute(titles).all() if settled else [],
            categories=current_templates(conn),
            master=master_data(conn),
            zone=site().settings.time_zone,
            problem=problem,
        )
