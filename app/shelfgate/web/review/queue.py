"""The review queue, and deciding one change."""

from flask import abort, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from shelfgate.errors import Problem, RowCode
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import TaskRow, tables
from shelfgate.pipeline import items, listings, risk, staging
from shelfgate.pipeline.changes import change_requests, notes
from shelfgate.pipeline.risk import Assessment
from shelfgate.pipeline.statuses import WAITING, Outcome
from shelfgate.review import decisions, group_decisions, groups
from shelfgate.review.similar_products import similar_products
from shelfgate.web.common import diffs
from shelfgate.web.common.access import Views, actor, go_to, load_task, page_conn, site
from shelfgate.web.review import display
from shelfgate.web.review.review_forms import ChangeVerdictForm, QueueQuery

views = Views("review", __name__, url_prefix="/review")
views.add_app_template_filter(display.heading, "group_heading")
views.add_app_template_filter(display.move_text, "move")
views.add_app_template_filter(risk.hold_sentence, "hold_sentence")
views.add_app_template_filter(Assessment.from_json, "assessment")

_PAGE = 25
_VERDICT_MESSAGES = {
    Outcome.APPROVED: N_("Approved. It is being published."),
    Outcome.SENT_BACK: N_("Sent back. The merchant sees what to fix."),
    Outcome.REJECTED: N_("Rejected. The merchant sees your reason."),
}


@views.get("", Permission.REVIEW)
def queue() -> str:
    query = QueueQuery()
    conditions, after_task = query.scope().conditions, query.after_task.data
    after = (after_task, query.after_item.data or 0) if after_task else None
    rows = listings.queue(page_conn(), *conditions, after=after, size=_PAGE + 1)
    overview = not after and not query.group.data
    survey = groups.QueueSummary(page_conn(), *conditions) if overview else None
    moves = survey.move_counts() if survey else {}
    return render_template(
        "review/queue.html",
        changes=rows[:_PAGE],
        has_more=len(rows) > _PAGE,
        total=survey.size if survey else listings.queue_length(page_conn(), *conditions),
        groups=survey.groups(actor().name) if survey else [],
        chart=display.chart(moves, risk.current_policy(page_conn()).max_price_move) if moves else None,
        outliers=survey.outliers(factor=1.5) if survey else [],
        held=survey.held_tasks() if survey else [],
        running=group_decisions.running(page_conn()),
        filters=query.filters(),
    )


@views.get("/<task_id>/<int:item_no>", Permission.REVIEW)
def show(task_id: str, item_no: int) -> str:
    return _page(load_task(task_id), item_no, QueueQuery(), None)


@views.post("/<task_id>/<int:item_no>", Permission.REVIEW)
def decide(task_id: str, item_no: int) -> ResponseReturnValue:
    task, query, form = load_task(task_id), QueueQuery(), ChangeVerdictForm()
    outcome, note, comment = form.verdict.data, form.note.data, form.comment.data
    with form.catch_refusal():
        decisions.decide(site(), actor(), task, item_no, outcome, seen=form.seen.data, note=note, comment=comment)
        flash(_(_VERDICT_MESSAGES[outcome]))
        following = _neighbour(task, item_no, query, backwards=False)
        return go_to(following or url_for(".queue", **query.filters() | {"group": None, "without": None}))
    return _page(task, item_no, query, form.problem), 409


def _page(task: TaskRow, item_no: int, query: QueueQuery, problem: Problem | None) -> str:
    change = change_requests.find(page_conn(), task.id, item_no) or abort(404)
    staged = staging.of_changes(page_conn(), [change]).get((task.id, item_no))
    first_item = staged.items[0] if staged else item_no
    examined = decisions.preview_change(page_conn(), task, staged) if staged and change.status in WAITING else None
    if examined:
        before, after = examined.live.product if examined.live else None, examined.verdict.after
    else:
        before, after = decisions.documents_of(page_conn(), staged, change)
    problems = examined.verdict.errors if examined else items.problems(page_conn(), task.id, [first_item])[first_item]
    is_new = examined is not None and before is None
    return render_template(
        "review/show.html",
        task=task,
        change=change,
        merchant=merchants.get(page_conn(), task.merchant_id),
        examined=examined,
        after=after,
        sections=diffs.sections(before, after) if after else [],
        assessment=examined.verdict.assessment if examined else Assessment.from_json(change.risk),
        similar=similar_products(page_conn(), task.merchant_id, after) if is_new and after else None,
        counts=display.held_counts(page_conn(), staged, before) if staged and examined else [],
        has_conflict=any(found.code is RowCode.VERSION_CONFLICT for found in problems),
        first_item=first_item,
        earlier=decisions.earlier_verdict(page_conn(), change),
        comments=notes.comments_on(page_conn(), task.id, item_no),
        is_own=task.operator_id == actor().name,
        problem=problem,
        next_url=_neighbour(task, item_no, query, backwards=False),
        previous_url=_neighbour(task, item_no, query, backwards=True),
        filters=query.filters(),
    )


def _neighbour(task: TaskRow, item_no: int, query: QueueQuery, *, backwards: bool) -> str | None:
    """Return the URL of the next or previous change in the filtered queue. After the last comes the first."""
    change = tables.change_request.c
    conditions, another = query.scope().conditions, (change.task_id != task.id) | (change.item_no != item_no)
    if backwards:
        rows = listings.queue_before(page_conn(), *conditions, position=(task.id, item_no))
    else:
        rows = listings.queue(page_conn(), *conditions, after=(task.id, item_no), size=1)
        rows = rows or listings.queue(page_conn(), *conditions, another, size=1)
    return url_for(".show", task_id=rows[0].public_id, item_no=rows[0].item_no, **query.filters()) if rows else None
