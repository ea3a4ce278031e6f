"""The lists behind the dashboard's figures: tasks, a task's changes, and products without JSON-LD."""

from datetime import date

from flask import abort, render_template, url_for
from sqlalchemy import select

from shelfgate.channels.jsonld import rollout
from shelfgate.errors import all_codes
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import page_of
from shelfgate.infra.db.tables import change_request as change
from shelfgate.ops.reports import coverage, daily_counts, days, figures, measures, site_totals
from shelfgate.pipeline import figures as counted, items
from shelfgate.web.common import forms
from shelfgate.web.common.access import Views, load_task, page_conn, site
from shelfgate.web.monitoring.dashboard import PeriodQuery

views = Views("figure_rows", __name__, url_prefix="/dashboard")


def _position(text: str) -> days.Position:
    day, task_id = text.split(".")
    return date.fromisoformat(day), forms.whole_number(task_id)


class FigureQuery(PeriodQuery):
    after = forms.Lenient(_position)


class RowsQuery(forms.PageQuery):
    show = forms.Text(default=counted.VERSIONS)
    category = forms.Text()


@views.get("/figures/<figure>", Permission.OPERATE)
def tasks(figure: str) -> str:
    """List the tasks behind a figure. `figure` is a dashboard figure's name or an error code."""
    code = next((code for code in all_codes() if code.name == figure), None)
    shown = figures.of_cause(code) if code else figures.FIGURES.get(figure)
    if shown is None or shown.measure is None:
        abort(404)
    query = FigureQuery()
    period, measure = query.period(), shown.measure
    daily_counts.catch_up(site())
    total = days.sum_totals(days.load(page_conn(), period, site_totals.NOT_COUNTED).values())
    rows, last = days.entries(page_conn(), measure, period, query.after.data)
    is_time = measure in measures.TIMED
    return render_template(
        "monitoring/tasks.html",
        figure=shown,
        period=period,
        total=total,
        is_time=is_time,
        count=measures.spread(total.counts, measure).total() if is_time else total.counts[measure],
        page={"rows": rows, "next_after": f"{last[0]}.{last[1]}" if last else None},
        rows_url=lambda task_id: _rows_url(measure, task_id),
    )


@views.get("/tasks/<task_id>/changes", Permission.OPERATE)
def changes(task_id: str) -> str:
    task, query = load_task(task_id), RowsQuery()
    if (show := query.show.data) not in counted.CHANGES:
        abort(404)
    selected = select(change).where(change.c.task_id == task.id, counted.CHANGES[show])
    page = page_of(page_conn(), selected, change.c.item_no, query.after.data)
    return render_template("monitoring/changes.html", task=task, show=show, page=page, waited=counted.milliseconds)


@views.get("/without-jsonld", Permission.OPERATE)
def without_jsonld() -> str:
    query = RowsQuery()
    category = query.category.data
    now = site_totals.current(site(), page_conn())
    chosen = [totals for code, totals in now.coverage.items() if category in ("", code)]
    return render_template(
        "monitoring/without_jsonld.html",
        census=now,
        count=sum(totals.lacking for totals in chosen),
        page=coverage.lacking(
            page_conn(), category, [gap for totals in chosen for gap in totals.gaps], query.after.data
        ),
        modes=rollout.modes(page_conn()),
    )


def _rows_url(measure: str, task_id: str) -> str:
    if measure.startswith(measures.ERROR):
        return url_for("rows.index", task_id=task_id, show="failed", code=measure.removeprefix(measures.ERROR))
    if measure in counted.CHANGES:
        return url_for("figure_rows.changes", task_id=task_id, show=measure)
    if measure in (*items.OUTCOMES, *counted.FAULTS, "rows"):
        return url_for("rows.index", task_id=task_id, show="all" if measure == "rows" else measure)
    return url_for("tasks.show", task_id=task_id)
