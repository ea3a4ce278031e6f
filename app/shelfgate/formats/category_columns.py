"""Columns named after a category's own field. Their meaning depends on each row's category."""

from collections.abc import Collection
from dataclasses import replace

from shelfgate.formats.dialects.dialect import Dialect, Sample
from shelfgate.formats.dialects.generic import own_field_named
from shelfgate.formats.fields import fields_in
from shelfgate.formats.types import Context, Reading

_KEYS = frozenset({"sku", "product", "category"})


def own_field_columns(sample: Sample, context: Context, answered: Collection[str]) -> list[int]:
    """Return the columns named after a field of any category, except those that the user has mapped."""
    by_category = [fields_in([template]) for template in context.templates.values()]
    return [
        index
        for index, header in enumerate(sample.headers)
        if header not in answered and any(own_field_named(header, fields) for fields in by_category)
    ]


def fields_by_category(
    columns: list[int], reading: Reading, sample: Sample, dialect: Dialect, context: Context
) -> dict[str, dict[int, list[str]]]:
    """Return, by category, the fields of these columns where they differ from `reading.fields`."""
    columns = [index for index in columns if _KEYS.isdisjoint(reading.fields[index])]
    taken = {name for index, names in enumerate(reading.fields) if index not in columns for name in names}
    found = {}
    for code, template in context.templates.items() if columns else ():
        suggested = dialect.suggest(replace(sample, fields=fields_in([template]))).fields
        own = {spec.name for spec in template.fields}
        changes = {}
        for index in columns:
            names = [name for name in suggested.get(index, ()) if name not in taken and name not in _KEYS]
            # A column that the category has no field for keeps its mapping, so that its rows get a warning.
            if names != reading.fields[index] and (names or own.intersection(reading.fields[index])):
                changes[index] = names
        if changes:
            found[code] = changes
    return found
