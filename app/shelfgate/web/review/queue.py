"""The review queue, and deciding one change."""

from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import Problem, Refusal, RowCode
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import tables
from shelfgate.infra.db.rows import TaskRow
from shelfgate.pipeline import items, listings, risk, staging
from shelfgate.pipeline.changes import change_requests, notes
from shelfgate.pipeline.risk import Assessment
from shelfgate.pipeline.statuses import WAITING, Outcome
from shelfgate.review import decisions, group_decisions, groups
from shelfgate.review.groups import Scope
from shelfgate.review.similar_products import similar_products
from shelfgate.web.common import diffs
from shelfgate.web.common.access import actor, go_to, merchant_chosen, needs, number, site, task_named
from shelfgate.web.review import display

views = Blueprint("review", __name__, url_prefix="/review")
views.add_app_template_filter(display.heading, "group_heading")
views.add_app_template_filter(display.move_text, "move")
views.add_app_template_filter(risk.hold_sentence, "hold_sentence")
views.add_app_template_filter(Assessment.from_json, "assessment")

_PAGE = 25
_DECIDED = {
    Outcome.APPROVED: N_("Approved. It is being published."),
    Outcome.SENT_BACK: N_("Sent back. The merchant sees what to fix."),
    Outcome.REJECTED: N_("Rejected. The merchant sees your reason."),
}


@views.get("")
@needs(Permission.REVIEW)
def queue() -> str:
    conditions, after_task = scope().conditions, number("after_task")
    with site().db.read() as conn:
        after = (after_task, number("after_item") or 0) if after_task else None
        rows = listings.queue(conn, *conditions, after=after, size=_PAGE + 1)
        overview = not after and "group" not in filters()
        survey = groups.Survey(conn, *conditions) if overview else None
        moves = survey.move_counts() if survey else {}
        return render_template(
            "review/queue.html",
            changes=rows[:_PAGE],
            has_more=len(rows) > _PAGE,
            total=survey.size if survey else listings.queue_length(conn, *conditions),
            groups=survey.groups(actor().name) if survey else [],
            chart=display.chart(moves, risk.current_policy(conn).max_price_move) if moves else None,
            outliers=survey.outliers(factor=1.5) if survey else [],
            held=survey.held_tasks() if survey else [],
            running=group_decisions.running(conn),
            merchants=merchants.visible_to(conn, actor()),
            filters=filters(),
        )


@views.get("/<task_id>/<int:item_no>")
@needs(Permission.REVIEW)
def show(task_id: str, item_no: int) -> str:
    return _page(task_named(task_id), item_no, None)


@views.post("/<task_id>/<int:item_no>")
@needs(Permission.REVIEW)
def decide(task_id: str, item_no: int) -> ResponseReturnValue:
    task, form, outcome = task_named(task_id), request.form, outcome_chosen()
    note, comment = form.get("note", ""), form.get("comment", "")
    try:
        decisions.decide(site(), actor(), task, item_no, outcome, seen=form["seen"], note=note, comment=comment)
    except Refusal as refusal:
        return _page(task, item_no, refusal.problem), 409
    flash(_(_DECIDED[outcome]))
    following = _neighbour(task, item_no, backwards=False)
    return go_to(following or url_for(".queue", **filters() | {"group": None, "without": None}))


def outcome_chosen() -> Outcome:
    names = {"approve": Outcome.APPROVED, "send_back": Outcome.SENT_BACK, "reject": Outcome.REJECTED}
    return names.get(request.form["verdict"]) or abort(400)


def filters() -> dict[str, Any]:
    return {name: request.args[name] for name in ("merchant", "task", "group", "without") if request.args.get(name)}


def scope() -> Scope:
    """The part of the queue that the request's filters name. Only a verdict on many changes heeds `without`."""
    merchant = merchant_chosen(request.args.get("merchant"))
    task = task_named(request.args["task"]) if request.args.get("task") else None
    return Scope(merchant.id if merchant else None, task.id if task else None, request.args.get("group") or None)


def _page(task: TaskRow, item_no: int, problem: Problem | None) -> str:
    with site().db.read() as conn:
        change = change_requests.find(conn, task.id, item_no) or abort(404)
        staged = staging.of_changes(conn, [change]).get((task.id, item_no))
        first_item = staged.items[0] if staged else item_no
        examined = decisions.examine(conn, task, staged) if staged and change.status in WAITING else None
        if examined:
            before, after = examined.live.product if examined.live else None, examined.verdict.after
        else:
            before, after = decisions.documents_of(conn, staged, change)
        problems = examined.verdict.errors if examined else items.problems(conn, task.id, [first_item])[first_item]
        is_new = examined is not None and before is None
        return render_template(
            "review/show.html",
            task=task,
            change=change,
            merchant=merchants.get(conn, task.merchant_id),
            examined=examined,
            after=after,
            sections=diffs.sections(before, after) if after else [],
            assessment=examined.verdict.assessment if examined else Assessment.from_json(change.risk),
            similar=similar_products(conn, task.merchant_id, after) if is_new and after else None,
            counts=display.held_counts(conn, staged, before) if staged and examined else [],
            has_conflict=any(found.code is RowCode.VERSION_CONFLICT for found in problems),
            first_item=first_item,
            earlier=decisions.earlier_verdict(conn, change),
            comments=notes.comments_on(conn, task.id, item_no),
            is_own=task.operator_id == actor().name,
            problem=problem,
            next_url=_neighbour(task, item_no, backwards=False),
            previous_url=_neighbour(task, item_no, backwards=True),
            filters=filters(),
        )


def _neighbour(task: TaskRow, item_no: int, *, backwards: bool) -> str | None:
    """The next or the previous change in the filtered queue. Going forward, it wraps round."""
    change = tables.change_request.c
    conditions, another = scope().conditions, (change.task_id != task.id) | (change.item_no != item_no)
    with site().db.read() as conn:
        if backwards:
            rows = listings.queue_before(conn, *conditions, position=(task.id, item_no))
        else:
            rows = listings.queue(conn, *conditions, after=(task.id, item_no), size=1)
            rows = rows or listings.queue(conn, *conditions, another, size=1)
    return url_for(".show", task_id=rows[0].public_id, item_no=rows[0].item_no, **filters()) if rows else None
