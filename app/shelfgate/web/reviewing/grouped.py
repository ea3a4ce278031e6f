"""A group of waiting changes, one verdict on all of it, and how far that verdict has come."""

from collections.abc import Iterator
from datetime import UTC, datetime

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from shelfgate import catalog
from shelfgate.accounts import Permission
from shelfgate.db import Record
from shelfgate.errors import Problem, Refusal
from shelfgate.model.patch import apply
from shelfgate.reports import workers
from shelfgate.supply import group_decisions, groups, staging
from shelfgate.supply.groups import Look
from shelfgate.web import diffs
from shelfgate.web.access import actor, go_to, is_htmx, needs, number, site
from shelfgate.web.reviewing.single import filters, outcome_chosen, scope

views = Blueprint("review_groups", __name__, url_prefix="/review")


@views.get("/group")
@needs(Permission.REVIEW)
def show() -> ResponseReturnValue:
    return _page(None) if "group" in filters() else go_to(url_for("review.queue"))


@views.post("/group")
@needs(Permission.REVIEW)
def decide() -> ResponseReturnValue:
    form, chosen = request.form, scope()
    position, expected = number("position"), number("expected")
    if position is None or expected is None or not chosen.group_key:
        abort(400)
    look, outcome, note = Look(position, _time(form["time"])), outcome_chosen(), form.get("note", "")
    try:
        decision_id = group_decisions.start(
            site(), actor(), chosen, look, outcome, note, expected=expected, token=form["token"]
        )
    except Refusal as refusal:
        return _page(refusal.problem), 409
    return go_to(url_for(".progress", decision_id=decision_id, **filters() | {"group": None}))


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


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        abort(400)


def _page(problem: Problem | None) -> str:
    chosen = scope()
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
            sample=list(_with_sections(conn, sample)),
            origins=survey.origins(),
            filters=filters(),
            problem=problem,
        )


def _with_sections(conn: Connection, changes: list[Record]) -> Iterator[tuple[Record, list[diffs.Section]]]:
    staged = staging.of_changes(conn, changes)
    bases = catalog.documents(conn, ((one.spu_id or 0, one.base_version or 0) for one in staged.values()))
    for change in changes:
        one = staged[change.task_id, change.item_no]
        before = bases.get((one.spu_id or 0, one.base_version or 0))
        sections = diffs.sections(before, apply(before, one.patch)) if one.patch else []
        yield change, [section for section in sections if section.changed]
