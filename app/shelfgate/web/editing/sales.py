"""The list of sales, and ending one early."""

from flask import abort, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate import clock
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission
from shelfgate.sources.bulk_edits import sales
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, actor, go_to, go_to_task, load_task, page_conn, read, site

views = Views("sales", __name__, url_prefix="/sales")


@views.get("", Permission.VIEW)
def index() -> str:
    page = sales.listing(page_conn(), actor(), forms.cursor())
    products = sales.products_on_sale(page_conn(), page.rows)
    states = {row.task_id: sales.state(row, products[row.task_id], clock.now()) for row in page.rows}
    return render_template("editing/sales.html", page=page, states=states, products=products, may_end=sales.MAY_END)


@views.post("/<task_id>/end", Permission.SUBMIT)
def end(task_id: str) -> ResponseReturnValue:
    began = load_task(task_id)
    if read(sales.find, began.id) is None:
        abort(404)
    if ending := sales.end_early(site(), actor(), began):
        return go_to_task(ending)
    return go_to(url_for(".index"), _("The sale is withdrawn. None of it had been published."))
