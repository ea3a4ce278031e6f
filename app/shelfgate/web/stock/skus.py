"""The stock page of a SKU, and the commands that are sent from it."""

import calendar
import re
from datetime import date, timedelta
from typing import Any

from flask import flash, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate import catalog, stock
from shelfgate.errors import Problem, StockCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import TaskRow
from shelfgate.model.document import StockKind
from shelfgate.model.offer import availability
from shelfgate.model.patch import Patch
from shelfgate.pipeline import edits, risk, tasks
from shelfgate.pipeline.changes.overlaps import KEEPS_WAITING
from shelfgate.pipeline.statuses import BUSY, STOCK_TASKS, TaskType
from shelfgate.pipeline.stock import commands, execute, queries as stock_tasks
from shelfgate.pipeline.stock.commands import StockSku
from shelfgate.sources.stock import single_command
from shelfgate.stock import pool_holds, queries as stock_queries, slots, stores
from shelfgate.web.categories.labels import CHOICES
from shelfgate.web.common import form_versions, forms
from shelfgate.web.common.access import Views, actor, go_to, go_to_task, page_conn, read, require_access, site
from shelfgate.web.common.form_versions import StoredValue, StoredValues
from shelfgate.web.stock import labels

views = Views("stock_skus", __name__, url_prefix="/stock/skus/<int:sku_id>")
views.record_once(lambda state: state.app.jinja_env.globals.update(stock_words=labels))
views.add_app_template_filter(slots.name_of, "slot_name")

_MONTH = re.compile(r"2[0-9]{3}-(0[1-9]|1[0-2])")


def _first_day(month: str) -> date | None:
    return date.fromisoformat(f"{month}-01") if _MONTH.fullmatch(month) else None


class SkuQuery(forms.PageQuery):
    month = forms.Lenient(_first_day)


class CommandForm(forms.PostForm):
    """The other inputs are named as the columns of a stock file, and parsed by the same function."""

    weekday = forms.Multiple(int)

    def command(self, sku_id: int) -> commands.Command:
        return commands.read(self.inputs.to_dict() | {"sku": f"#{sku_id}"}, weekdays=self.weekday.data)


class KindForm(forms.PostForm):
    kind = forms.Strict(StockKind)
    token = forms.Strict(str)


def load_target(sku_id: int) -> StockSku:
    return require_access(read(commands.targets_by_id, [sku_id]).get(sku_id))


@views.get("", Permission.VIEW)
def show(sku_id: int) -> str:
    return page(load_target(sku_id), None)


@views.post("", Permission.SUBMIT)
def send(sku_id: int) -> ResponseReturnValue:
    target, form = load_target(sku_id), CommandForm()
    with form.catch_refusal():
        command = form.command(sku_id)
        answer = single_command.send_to(site(), actor(), target, command)
    if form.problem:
        return page(target, form.problem), 422
    if answer.outcome == "failed" or answer.problem:
        return page(target, answer.problem), 409 if answer.outcome == "failed" else 200
    if answer.outcome == "in_review":
        flash(_("The adjustment is large, so it waits for a reviewer."))
    else:
        flash(_("Done: %(command)s.", command=answer.task.title))
    month = f"{command.first_day:%Y-%m}" if command.first_day else None
    return go_to(url_for(".show", sku_id=sku_id, month=month))


@views.post("/kind", Permission.SUBMIT)
def change_kind(sku_id: int) -> ResponseReturnValue:
    """Change a SKU's kind of stock. The kind is part of the product, so this submits an ordinary edit."""
    target, form = load_target(sku_id), KindForm()
    kind = form.kind.data.value
    with form.catch_refusal():
        form_versions.compare("stock kind", _kind_fields(target))  # the edit's base version catches later changes
    if form.problem:
        return page(target, form.problem), 422
    locked = stock.locked_units(page_conn(), [sku_id])[sku_id]
    if locked:
        return page(target, StockCode.STOCK_KIND_FIXED.error(sku=target.label, locked=locked)), 409
    title = _("Kind of stock of %(sku)s", sku=target.label)
    trigger = f"stock-kind:{sku_id}:{kind}:{form.token.data[:32]}"
    options = {KEEPS_WAITING: True}  # this form has no page that could warn of a replacement
    new = tasks.NewTask(
        TaskType.OPS_EDIT, target.merchant_id, title, target.category, options=options, trigger_id=trigger
    )
    edit = edits.Edit(target.product_key, target.version, Patch(skus={sku_id: {"stock_kind": kind}}))
    return go_to_task(edits.submit(site(), actor(), new, [edit]))


@views.app_template_global()
def stock_trace(task: TaskRow, item_no: int | None = None) -> stock_tasks.StockTrace | None:
    """Return the stock movements of one item, or of the whole task. Return None for other kinds of task."""
    if task.task_type not in STOCK_TASKS:
        return None
    return stock_tasks.trace(site(), page_conn(), task, item_no)


def page(target: StockSku, problem: Problem | None) -> str:
    query = SkuQuery()
    live = catalog.by_id(page_conn(), [target.spu_id])[target.spu_id]
    sku, balance = live.product.sku(target.id), stock.balances(page_conn(), [target.id]).get(target.id)
    assert sku is not None
    return render_template(
        "stock/sku.html",
        target=target,
        query=query,
        live=live,
        sku=sku,
        merchant=merchants.get(page_conn(), target.merchant_id),
        balance=balance,
        locked=stock.locked_units(page_conn(), [target.id])[target.id],
        availability=availability(sku, balance.available if balance else None),
        ledger=stock_queries.ledger(page_conn(), target.id, query.after.data),
        waiting=stock_tasks.waiting_adjustments(page_conn(), target),
        largest=risk.current_policy(page_conn()).max_stock_adjustment,
        is_held=bool(pool_holds.held_since(page_conn(), target.id)),
        kinds=CHOICES["stock_kind"],
        kind_fields=_kind_fields(target),
        problem=problem,
        **_kind_context(page_conn(), target),
    )


def pool_context(conn: Connection, target: StockSku) -> dict[str, Any]:
    batches = stock_queries.code_batches(conn, target.id)
    return {"batches": batches, "busy": any(batch.status in BUSY for batch in batches)}


def _kind_fields(target: StockSku) -> StoredValues:
    names = {kind: _(word) for kind, word in CHOICES["stock_kind"].items()}
    return {"kind": StoredValue(_("Kind of stock"), target.kind, names)}


def _kind_context(conn: Connection, target: StockSku) -> dict[str, Any]:
    if target.kind == StockKind.PER_STORE:
        return {
            "stores": stores.of_merchant(conn, target.merchant_id),
            "by_store": stock_queries.by_store(conn, target.id),
        }
    if target.kind == StockKind.PER_DATE:
        return _calendar(conn, target)
    return pool_context(conn, target) if target.kind == StockKind.CODE_POOL else {}


def _calendar(conn: Connection, target: StockSku) -> dict[str, Any]:
    today = execute.today(site())
    first = SkuQuery().month.data or today.replace(day=1)
    months = [first, _month_after(first)]
    return {
        "today": today,
        "months": [(month, calendar.Calendar().monthdatescalendar(month.year, month.month)) for month in months],
        "by_day": stock_queries.by_day(conn, target.id, first, _month_after(months[1]) - timedelta(days=1)),
        "previous_month": f"{first - timedelta(days=1):%Y-%m}",
        "next_month": f"{months[1]:%Y-%m}",
    }


def _month_after(first: date) -> date:
    return (first + timedelta(days=31)).replace(day=1)
