"""The review queue, and deciding one change."""

from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement

from shelfgate.accounts import Permission, merchants
from shelfgate.db import Record, tables
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import _
from shelfgate.supply import changes, listings, review, staging
from shelfgate.supply.risk import Assessment
from shelfgate.supply.statuses import WAITING
from shelfgate.web import diffs
from shelfgate.web.access import actor, go_to, merchant_chosen, needs, number, site, task_named

views = Blueprint("review", __name__, url_prefix="/review")

_PAGE = 50


@views.get("")
@needs(Permission.REVIEW)
def queue() -> str:
    conditions, after_task = _conditions(), number("after_task")
    with site().db.read() as conn:
        after = (after_task, number("after_item") or 0) if after_task else None
        rows = listings.queue(conn, *conditions, after=after, size=_PAGE + 1)
        return render_template(
            "review/queue.html",
            changes=[(row, Assessment.from_json(row.risk)) for row in rows[:_PAGE]],
            has_more=len(rows) > _PAGE,
            total=listings.queue_length(conn, *conditions),
            merchants=merchants.visible_to(conn, actor()),
            filters=_filters(),
        )


@views.get("/<task_id>/<int:item_no>")
@needs(Permission.REVIEW)
def show(task_id: str, item_no: int) -> str:
    return _page(task_named(task_id), item_no, None)


@views.post("/<task_id>/<int:item_no>")
@needs(Permission.REVIEW)
def decide(task_id: str, item_no: int) -> ResponseReturnValue:
    task, form = task_named(task_id), request.form
    approve = form["verdict"] == "approve"
    try:
        review.decide(site(), actor(), task, item_no, approve=approve, seen=form["seen"], note=form.get("note", ""))
    except Refusal as refusal:
        return _page(task, item_no, refusal.problem), 409
    flash(_("Approved. It is being published.") if approve else _("Rejected. The merchant sees your reason."))
    return go_to(_next_url(task, item_no) or url_for(".queue", **_filters()))


def _page(task: Record, item_no: int, problem: Problem | None) -> str:
    with site().db.read() as conn:
        change = changes.find(conn, task.id, item_no) or abort(404)
        staged = staging.of_changes(conn, [change])[task.id, item_no]
        examined = review.examine(conn, task, staged) if change.status in WAITING else None
        if examined:
            before, after = examined.live.product if examined.live else None, examined.verdict.after
        else:
            before, after = review.documents_of(conn, staged, change)
        return render_template(
            "review/show.html",
            task=task,
            change=change,
            merchant=merchants.get(conn, task.merchant_id),
            examined=examined,
            after=after,
            sections=diffs.sections(before, after) if after else [],
            assessment=examined.verdict.assessment if examined else Assessment.from_json(change.risk),
            rejection=review.earlier_rejection(conn, change),
            is_own=task.operator_id == actor().name,
            problem=problem,
            next_url=_next_url(task, item_no),
            filters=_filters(),
        )


def _next_url(task: Record, item_no: int) -> str | None:
    """The next change in the filtered queue, going round at its end."""
    change = tables.change_request.c
    conditions = [*_conditions(), (change.task_id != task.id) | (change.item_no != item_no)]
    with site().db.read() as conn:
        rows = listings.queue(conn, *conditions, after=(task.id, item_no), size=1)
        rows = rows or listings.queue(conn, *conditions, size=1)
    return url_for(".show", task_id=rows[0].public_id, item_no=rows[0].item_no, **_filters()) if rows else None


def _filters() -> dict[str, Any]:
    return {name: request.args[name] for name in ("merchant", "task") if request.args.get(name)}


def _conditions() -> list[ColumnElement[bool]]:
    change = tables.change_request.c
    conditions = []
    if merchant := merchant_chosen(request.args.get("merchant")):
        conditions.append(change.merchant_id == merchant.id)
    if request.args.get("task"):
        conditions.append(change.task_id == task_named(request.args["task"]).id)
    return conditions
