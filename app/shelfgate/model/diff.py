"""What differs between two documents, field by field."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shelfgate.model.document import Product
from shelfgate.model.patch import fields_of, flattened
from shelfgate.model.source import Fields


class FieldChange(NamedTuple):
    sku_id: int | None
    field: str
    before: Any
    after: Any


def diff(before: Product | None, after: Product) -> list[FieldChange]:
    return diff_to(before, after.to_json())


def diff_to(before: Product | None, after: dict[str, Any]) -> list[FieldChange]:
    """`after` is a product's JSON, which it uses up."""
    skus = after.get("skus", ())
    changes = list(_changes(None, fields_of(before) if before else {}, flattened(after)))
    old_skus = {sku.id: sku for sku in before.skus} if before else {}
    for sku in skus:
        old = old_skus.pop(sku_id := sku["id"], None)
        changes += _changes(sku_id, fields_of(old) if old else {}, flattened(sku))
    for gone in old_skus.values():  # only when `after` is the earlier version
        changes += _changes(gone.id, fields_of(gone), {})
    return changes


def _changes(sku_id: int | None, before: Fields, after: Fields) -> Iterator[FieldChange]:
    if before == after:
        return
    for name in after | before:
        if before.get(name) != after.get(name):
            yield FieldChange(sku_id, name, before.get(name), after.get(name))
