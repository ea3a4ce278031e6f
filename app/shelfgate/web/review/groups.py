"""A group of waiting changes or a whole task, one verdict on all of it, and how far that verdict has come."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate.errors import Problem, Refusal
from shelfgate.infra.accounts import Permission, merchants
from shelfgate.infra.db import Record
from shelfgate.infra.db.rows import ChangeRequestRow, TaskRow
from shelfgate.ops.reports import workers
from shelfgate.pipeline import risk, staging, tasks
from shelfgate.pipeline.apply.reassess import CONFLICT_GROUP
from shelfgate.pipeline.impact import store
from shelfgate.pipeline.impact.kinds import change_counts
from shelfgate.pipeline.listings import Position
from shelfgate.review import decisions, group_decisions, groups
from shelfgate.review.groups import Look, Scope
from shelfgate.web.common import diffs
from shelfgate.web.common.access import actor, go_to, is_htmx, needs, number, site, task_named
from shelfgate.web.review import display
from shelfgate.web.review.queue import filters, outcome_chosen, scope
from shelfgate.web.tasks import changes

views = Blueprint("review_groups", __name__, url_prefix="/review")

_POSITION = re.compile(r"([0-9]{1,18})-([0-9]{1,9})")
_MOST_LEFT_OUT = 200  # they stand in the page's address


@views.get("/group")
@needs(Permission.REVIEW)
def show() -> ResponseReturnValue:
    return _page(None) if "group" in filters() else go_to(url_for("review.queue"))


@views.post("/group")
@needs(Permission.REVIEW)
def decide() -> ResponseReturnValue:
    if not (chosen := scope()).group_key:
        abort(400)
    try:
        return _start_decision(chosen)
    except Refusal as refusal:
        return _page(refusal.problem), 409


@views.get("/task/<task_id>")
@needs(Permission.REVIEW)
def show_task(task_id: str) -> str:
    return _task_page(task_named(task_id), None)


@views.post("/task/<task_id>")
@needs(Permission.REVIEW)
def decide_task(task_id: str) -> ResponseReturnValue:
    task = task_named(task_id)
    try:
        return _start_decision(Scope(task_id=task.id))
    except Refusal as refusal:
        return _task_page(task, refusal.problem), 409


@views.get("/decisions/<int:decision_id>")
@needs(Permission.REVIEW)
def progress(decision_id: int) -> str:
    with site().db.read() as conn:
        decision = group_decisions.find(conn, decision_id) or abort(404)
        aftermath = group_decisions.aftermath(conn, decision)
        busy = decision.finished_at is None or aftermath.publishing > 0
        return render_template(
            "review/_decision.html" if is_htmx() else "review/decision.html",
            decision=decision,
            aftermath=aftermath,
            busy=busy,
            no_worker=busy and workers.unattended(conn),
            filters=filters(),
        )


@views.app_template_global()
def is_left_out(change: ChangeRequestRow) -> bool:
    return (change.task_id, change.item_no) in _left_out()


@views.app_template_global()
def toggle_left_out(change: ChangeRequestRow) -> str | None:
    """The value of `without` that leaves this change out of a verdict on many, or takes it back in."""
    positions = sorted(set(_left_out()) ^ {(change.task_id, change.item_no)})
    return ",".join(f"{task_id}-{item_no}" for task_id, item_no in positions) or None


def _left_out() -> tuple[Position, ...]:
    names = [name for name in request.args.get("without", "").split(",") if name]
    if len(names) > _MOST_LEFT_OUT:
        abort(400)
    matches = (_POSITION.fullmatch(name) or abort(400) for name in names)
    return tuple((int(found[1]), int(found[2])) for found in matches)


def _start_decision(chosen: Scope) -> ResponseReturnValue:
    chosen = replace(chosen, left_out=_left_out())
    form, position, expected = request.form, number("position"), number("expected")
    if position is None or expected is None:
        abort(400)
    look, outcome, note = Look(position, _time(form["time"])), outcome_chosen(), form.get("note", "")
    decision_id = group_decisions.start(
        site(), actor(), chosen, look, outcome, note, expected=expected, token=form["token"]
    )
    return go_to(url_for(".progress", decision_id=decision_id, **filters() | {"group": None, "without": None}))


def _task_page(task: TaskRow, problem: Problem | None) -> str:
    chosen = Scope(task_id=task.id, left_out=_left_out())
    with site().db.read() as conn:
        look, counts = Look.now(conn), change_counts(task.figures)
        survey = groups.Survey(conn, *chosen.conditions, look.saw)
        return render_template(
            "review/task.html",
            task=task,
            merchant=merchants.get(conn, task.merchant_id),
            look=look,
            size=group_decisions.waiting_in_task(conn, chosen, look),
            counts=counts,
            rules={risk.rule_title(rule): rows for rule, rows in risk.rows_by_rule(task.figures).items()},
            first_rows=changes.shown(store.page(conn, task.id, counts[0].kind, None, size=10).rows) if counts else [],
            outliers=survey.outliers(factor=1.5),
            conflicts=next((one for one in survey.groups(actor().name) if one.group_key == CONFLICT_GROUP), None),
            is_untrusted=task.held_by_rule in (risk.Rule.UNTRUSTED_NEW, risk.Rule.UNTRUSTED_CONTENT),
            left_out=groups.left_out(conn, chosen),
            filters={"task": task.public_id, "without": request.args.get("without")},
            problem=problem,
        )


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        abort(400)


def _page(problem: Problem | None) -> str:
    chosen = replace(scope(), left_out=_left_out())
    with site().db.read() as conn:
        # The look comes first and limits all else, so the page shows just what a verdict would cover.
        look = Look.now(conn)
        conditions = [*chosen.conditions, look.saw]
        survey = groups.Survey(conn, *conditions)
        sample = groups.sample(conn, *conditions, after=number("sample"))
        return render_template(
            "review/group.html",
            group=next(iter(survey.groups(actor().name)), None),
            look=look,
            outliers=survey.outliers(factor=1.03),
            sample=list(_with_diffs(conn, sample)),
            left_out=groups.left_out(conn, chosen),
            origins=survey.origins(),
            filters=filters(),
            problem=problem,
        )


def _with_diffs(conn: Connection, sample: list[Record]) -> Iterator[tuple[Record, list[diffs.Section], list[Problem]]]:
    """Yield each change with what it would do to the product as it is now, and why it would fail."""
    staged = staging.of_changes(conn, sample)
    for change in sample:
        one = staged[change.task_id, change.item_no]
        examined = decisions.examine(conn, tasks.get(conn, change.task_id), one)
        before, after = examined.live.product if examined.live else None, examined.verdict.after
        sections = [section for section in diffs.sections(before, after) if section.changed] if after else []
        yield change, sections + display.held_counts(conn, one, before), examined.verdict.errors
