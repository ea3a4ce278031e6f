"""Columns that failed rows need in order to be corrected, and that their file did not have."""

from collections.abc import Iterable
from dataclasses import replace

from shelfgate.formats import shifted
from shelfgate.formats.cells import KEEP
from shelfgate.formats.fields import field_named, known_fields
from shelfgate.formats.types import Context, RawRow, Reading


def with_columns(reading: Reading, names: Iterable[str], context: Context) -> Reading:
    """Add a column at the end for each of these fields that has none."""
    fields, headers, fed = known_fields(context), list(reading.headers), list(reading.fields)
    in_categories = {name for own in reading.category_fields.values() for some in own.values() for name in some}
    for name in sorted(set(names) - in_categories):
        if field_named(name, fields) and not reading.columns_of(name):
            headers.append(f"{name} (#{len(headers) + 1})" if name in headers else name)
            fed.append([name])
    unknown = [None] * (len(headers) - len(reading.headers))
    notations = {"marks": reading.marks + unknown, "orders": reading.orders + unknown}
    return reading.model_copy(update={"headers": headers, "fields": fed, **notations})


def widened(row: RawRow, first: Reading, reading: Reading) -> RawRow:
    """A row that was read by `first`, with cells that change nothing in the columns that `reading` adds."""
    width, unmentioned = len(first.headers), KEEP if first.choices.empty_clears else ""
    cells = (row.cells + [""] * width)[:width]
    added = [unmentioned] * (len(reading.headers) - width)
    context = {shifted.FILE_WIDTH: width} | (row.context or {}) if added and shifted.extra_cells(row) else row.context
    return replace(row, cells=cells + added, context=context)
