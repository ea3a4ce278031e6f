"""Reading the daily counts, and the tasks behind them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from sqlalchemy import Connection, func, or_, select

from shelfgate.errors import Code, code_named
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.paging import PAGE_SIZE
from shelfgate.infra.db.tables import merchant, report_day, report_entry as entry, task
from shelfgate.ops.reports import measures, site_totals
from shelfgate.ops.reports.periods import Period
from shelfgate.ops.reports.site_totals import SiteTotals

Position = tuple[date, int]  # an entry's day and task id


@dataclass
class PeriodTotals:
    """The counts of one day, or of several added up."""

    counts: Counter[str] = field(default_factory=Counter)
    letters: Counter[str] = field(default_factory=Counter)
    worst_lag_ms: int | None = None

    def causes(self) -> list[tuple[Code, int]]:
        """Return the number of rows that failed by each error, the commonest first."""
        errors = [(name, n) for name, n in sorted(self.counts.items()) if name.startswith(measures.ERROR)]
        return [(code_named(name.removeprefix(measures.ERROR)), n) for name, n in sorted(errors, key=lambda e: -e[1])]


def load(conn: Connection, period: Period, now: SiteTotals) -> dict[date, PeriodTotals]:
    """Return the counts of every day of the period, in order."""
    columns = report_day.c
    query = select(columns.day, columns.counts, columns.letters, columns.worst_lag_ms)
    kept = {
        row.day: PeriodTotals(Counter(row.counts), Counter(row.letters), row.worst_lag_ms)
        for row in conn.execute(query.where(columns.day.between(period.first, period.last)))
    }
    spans = {day: kept.get(day) or PeriodTotals() for day in period.days}
    for day in spans.keys() & now.letters.keys():
        spans[day].letters = site_totals.more_complete(spans[day].letters, now.letters[day])
    return spans


def sum_totals(spans: Iterable[PeriodTotals]) -> PeriodTotals:
    total = PeriodTotals()
    for span in spans:
        total.counts.update(span.counts)
        total.letters.update(span.letters)
        if span.worst_lag_ms is not None:
            total.worst_lag_ms = max(total.worst_lag_ms or 0, span.worst_lag_ms)
    return total


def catalog_summary_on(conn: Connection, day: date) -> dict[str, Any] | None:
    """Return the last catalog summary that was stored on a day, if a worker ran on it."""
    summary: dict[str, Any] | None = conn.scalar(select(report_day.c.standing).where(report_day.c.day == day))
    return summary


def entries(
    conn: Connection, measure: str, period: Period, after: Position | None
) -> tuple[list[Record], Position | None]:
    """Return what each task adds to a measure, newest first, and the next page's start. A task may be deleted."""
    query = select(entry.c.task_id).where(entry.c.measure == measure, entry.c.day.between(period.first, period.last))
    if after:
        query = query.where(entry.c.day <= after[0], or_(entry.c.day < after[0], entry.c.task_id < after[1]))
    task_ids = conn.scalars(query.order_by(entry.c.day.desc(), entry.c.task_id.desc()).limit(PAGE_SIZE + 1)).all()
    shown = (
        select(entry, task.c.public_id, task.c.title, task.c.status, task.c.operator_id, task.c.total_count)
        .add_columns(merchant.c.name.label("merchant_name"))
        .join(merchant, merchant.c.id == entry.c.merchant_id)
        .outerjoin(task, task.c.id == entry.c.task_id)
        .where(entry.c.measure == measure)
    )
    rows = fetch_in(conn, shown, entry.c.task_id, task_ids[:PAGE_SIZE])
    rows.sort(key=lambda row: (row.day, row.task_id), reverse=True)
    return rows, (rows[-1].day, rows[-1].task_id) if rows and len(task_ids) > PAGE_SIZE else None


def by_merchant(conn: Connection, day: date, measure_names: Sequence[str]) -> dict[str, PeriodTotals]:
    """Return a day's counts of these measures, by merchant code."""
    query = (
        select(merchant.c.code, entry.c.measure, func.sum(entry.c.value))
        .join(merchant, merchant.c.id == entry.c.merchant_id)
        .where(entry.c.measure.in_(measure_names), entry.c.day == day)
        .group_by(merchant.c.code, entry.c.measure)
    )
    spans: dict[str, PeriodTotals] = {}
    for code, measure, total in conn.execute(query.order_by(merchant.c.code)):
        spans.setdefault(code, PeriodTotals()).counts[measure] = int(total)
    return spans
