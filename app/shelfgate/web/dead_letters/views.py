"""Dead letters: the list by cause, the page of one, and acting on one or on a whole group."""

from typing import Any

from flask import Blueprint, abort, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from shelfgate.catalog.categories import current_templates
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import _
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db.rows import DeadLetterDetailRow
from shelfgate.infra.dead_letters import ActionName, DeadLetterAction, DeadLetterFilters, actions, history
from shelfgate.infra.dead_letters import queries as dead_letter_queries
from shelfgate.infra.dead_letters.pruned import refuse_if_pruned
from shelfgate.infra.jobs import notify_workers
from shelfgate.pipeline import items, tasks
from shelfgate.web.common.access import actor, go_to, is_htmx, needs, number, site
from shelfgate.web.dead_letters import labels

views = Blueprint("dead_letters", __name__, url_prefix="/dead-letters")
views.context_processor(lambda: {"say": labels, "team_for": dead_letters.team_for})


@views.get("")
@needs(Permission.OPERATE)
def index() -> ResponseReturnValue:
    try:
        filters, problem = _filters(), None
    except Refusal as refusal:
        filters, problem = DeadLetterFilters(), refusal.problem
    with site().db.read() as conn:
        groups = dead_letters.groups(conn, filters)
        page = render_template(
            "dead_letters/index.html",
            filters=filters,
            problem=problem,
            groups=groups,
            is_cut=sum(group.size for group in groups) == dead_letter_queries.GROUPED,
            page=dead_letters.listing(conn, filters, number("after")),
            running=actions.under_way(conn),
            merchants=merchants.visible_to(conn, actor()),
            categories=current_templates(conn),
            people=actions.assignable(conn),
            nobody=dead_letter_queries.NOBODY,
        )
    return page, 422 if problem else 200


@views.get("/<int:letter_id>")
@needs(Permission.OPERATE)
def show(letter_id: int) -> ResponseReturnValue:
    letter = _letter(letter_id)
    if is_htmx() and request.args.get("was") == _fingerprint(letter):
        return "", 204
    return _letter_page(letter)


@views.post("/<int:letter_id>")
@needs(Permission.OPERATE)
def act(letter_id: int) -> ResponseReturnValue:
    letter, action = _letter(letter_id), _action()
    try:
        site().db.transact(lambda conn: dead_letters.act(conn, actor(), letter.id, action))
    except Refusal as refusal:
        return _letter_page(_letter(letter_id), refusal.problem), 422
    notify_workers(site())
    return go_to(url_for(".show", letter_id=letter_id))


@views.get("/group")
@needs(Permission.OPERATE)
def group() -> str:
    return _group_page(_filters(), _verb(request.args.get("verb", ActionName.RETRY)))


@views.post("/group")
@needs(Permission.OPERATE)
def act_on_group() -> ResponseReturnValue:
    filters, action, up_to = _filters(), _action(), number("up_to") or 0
    try:
        count = site().db.transact(lambda conn: dead_letters.act_on_all(conn, actor(), filters, action, up_to))
    except Refusal as refusal:
        return _group_page(filters, action.verb, refusal.problem), 422
    notify_workers(site())
    if count <= actions.SLICE:  # else the list tells of the job
        flash(_(labels.VERBS[action.verb].done, count=f"{count:,}"))
    asked: dict[str, Any] = filters.given()
    return go_to(url_for(".index", **asked))


def _filters() -> DeadLetterFilters:
    return DeadLetterFilters.read(request.args, site().settings.time_zone)


def _verb(name: str) -> ActionName:
    return ActionName(name) if name in tuple(ActionName) else abort(400)


def _action() -> DeadLetterAction:
    form = request.form
    return DeadLetterAction(_verb(form.get("verb", "")), form.get("note", ""), form.get("assignee", ""))


def _letter(letter_id: int) -> DeadLetterDetailRow:
    with site().db.read() as conn:
        refuse_if_pruned(conn, letter_id)
        return dead_letters.find(conn, letter_id) or abort(404)


def _fingerprint(letter: DeadLetterDetailRow) -> str:
    return f"{letter.status}-{letter.retry_count}-{letter.retry_status}"


def _letter_page(letter: DeadLetterDetailRow, problem: Problem | None = None) -> str:
    with site().db.read() as conn:
        task = tasks.get(conn, letter.task_id) if letter.task_id else None
        item = items.find(conn, task.id, letter.item_no) if task and letter.item_no is not None else None
        cause = Problem.from_json(letter.problem)
        noted = items.problems(conn, item.task_id, [item.item_no])[item.item_no] if item else []
        return render_template(
            "dead_letters/show.html",
            letter=letter,
            cause=cause,
            others=[one for one in noted if not one.is_warning and one != cause],
            task=task,
            item=item,
            events=history.of_letter(conn, letter.id),
            people=actions.assignable(conn),
            fingerprint=_fingerprint(letter),
            max_retries=dead_letters.MAX_RETRIES,
            problem=problem,
        )


def _group_page(filters: DeadLetterFilters, verb: ActionName, problem: Problem | None = None) -> str:
    with site().db.read() as conn:
        return render_template(
            "dead_letters/group.html",
            filters=filters,
            verb=verb,
            reach=dead_letters.reach(conn, filters, verb),
            matching=dead_letters.reach(conn, filters, ActionName.NOTE).count,
            groups=dead_letters.groups(conn, filters),
            people=actions.assignable(conn),
            problem=problem,
        )
