"""Turns a task's before-and-after values into diff rows."""

from collections.abc import Iterable

from shelfgate.i18n import _
from shelfgate.model.source import UNCOUNTED, Count
from shelfgate.pipeline.impact.store import TableRow
from shelfgate.web.common import diffs


def diff_rows(rows: Iterable[TableRow]) -> list[tuple[TableRow, diffs.Row]]:
    return [(row, _cells(row)) for row in rows]


def stock_row(before: Count, after: Count) -> diffs.Row:
    old, new = ({"stock": _("Not counted") if count == UNCOUNTED else str(count)} for count in (before, after))
    return diffs.field_row("stock", old, new)


def _cells(row: TableRow) -> diffs.Row:
    if row.field == "stock":
        return stock_row(row.before, row.after)
    before, after = ({"currency": row.currency, row.field: value} for value in (row.before, row.after))
    return diffs.field_row(row.field, before, after)
