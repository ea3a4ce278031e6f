"""Adds the columns that failed rows need for their correction and that their file lacks."""

from collections.abc import Iterable
from dataclasses import replace

from shelfgate.formats import shifted
from shelfgate.formats.cells import KEEP, resize
from shelfgate.formats.fields import field_named, known_fields
from shelfgate.formats.types import Context, RawRow, Reading


def add_columns(reading: Reading, names: Iterable[str], context: Context) -> Reading:
    """Append a column to the reading for each of the named fields that has none."""
    fields, headers, mapped_fields = known_fields(context), list(reading.headers), list(reading.fields)
    in_categories = {name for own in reading.category_fields.values() for mapped in own.values() for name in mapped}
    for name in sorted(set(names) - in_categories):
        if field_named(name, fields) and not reading.columns_of(name):
            headers.append(f"{name} (#{len(headers) + 1})" if name in headers else name)
            mapped_fields.append([name])
    unknown = [None] * (len(headers) - len(reading.headers))
    notations = {"marks": reading.marks + unknown, "orders": reading.orders + unknown}
    return reading.model_copy(update={"headers": headers, "fields": mapped_fields, **notations})


def add_cells(row: RawRow, original: Reading, reading: Reading) -> RawRow:
    """Append cells that change nothing to a row read by `original`, one for each column that `reading` adds."""
    width, unmentioned = len(original.headers), KEEP if original.choices.empty_clears else ""
    added = [unmentioned] * (len(reading.headers) - width)
    context = {shifted.FILE_WIDTH: width} | (row.context or {}) if added and shifted.extra_cells(row) else row.context
    return replace(row, cells=resize(row.cells, width) + added, context=context)
