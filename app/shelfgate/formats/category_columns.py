"""Columns whose header is a category's own field. What such a column means depends on each row's category."""

from collections.abc import Collection
from dataclasses import replace

from shelfgate.formats.dialects.dialect import Dialect, Sample
from shelfgate.formats.dialects.generic import own_field_named
from shelfgate.formats.fields import fields_in
from shelfgate.formats.types import Context, Reading

_KEYS = frozenset({"sku", "product", "category"})


def own_field_columns(sample: Sample, context: Context, answered: Collection[str]) -> list[int]:
    """The columns that some category has a field for, but for those that the user has mapped."""
    by_category = [fields_in([template]) for template in context.templates.values()]
    return [
        index
        for index, header in enumerate(sample.headers)
        if header not in answered and any(own_field_named(header, fields) for fields in by_category)
    ]


def fields_by_category(
    columns: list[int], reading: Reading, sample: Sample, dialect: Dialect, context: Context
) -> dict[str, dict[int, list[str]]]:
    """For each category, what these columns feed in its rows, where that differs from `reading.fields`."""
    columns = [index for index in columns if _KEYS.isdisjoint(reading.fields[index])]
    taken = {name for index, names in enumerate(reading.fields) if index not in columns for name in names}
    found = {}
    for code, template in context.templates.items() if columns else ():
        suggested = dialect.suggest(replace(sample, fields=fields_in([template]))).fields
        own = {spec.name for spec in template.fields}
        changes = {}
        for index in columns:
            names = [name for name in suggested.get(index, ()) if name not in taken and name not in _KEYS]
            # Where the category has no use for a column, its rows keep the warning that says so.
            if names != reading.fields[index] and (names or own.intersection(reading.fields[index])):
                changes[index] = names
        if changes:
            found[code] = changes
    return found
