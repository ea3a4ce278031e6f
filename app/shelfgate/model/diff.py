"""What differs between two documents, field by field."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shelfgate.model.document import Product
from shelfgate.model.patch import fields_of
from shelfgate.model.source import Fields


class FieldChange(NamedTuple):
    sku_id: int | None
    field: str
    before: Any
    after: Any


def diff(before: Product | None, after: Product) -> list[FieldChange]:
    changes = list(changes_between(None, fields_of(before) if before else {}, fields_of(after)))
    old_skus = {sku.id: sku for sku in before.skus} if before else {}
    for sku in after.skus:
        if (old := old_skus.pop(sku.id, None)) is not sku:
            changes += changes_between(sku.id, fields_of(old) if old else {}, fields_of(sku))
    for removed in old_skus.values():  # only when `after` is the earlier version
        changes += changes_between(removed.id, fields_of(removed), {})
    return changes


def changes_between(sku_id: int | None, before: Fields, after: Fields) -> Iterator[FieldChange]:
    for name in after | before:
        if before.get(name) != after.get(name):
            yield FieldChange(sku_id, name, before.get(name), after.get(name))
