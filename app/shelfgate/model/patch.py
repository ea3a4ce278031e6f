"""A patch: for each field a new value, a clearing, or nothing.

SKUs are addressed by id, and a negative id adds one. Each sale is a field of its own, and every
other list is replaced whole. No patch removes a SKU.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from shelfgate.model.document import Product, Sku
from shelfgate.model.source import Fields

ATTRIBUTE = "attributes."
SALE = "sales."
SALE_FIELDS = ("sale_price", "sale_from", "sale_until")
PRICE_FIELDS = ("price", "compare_at_price", "sale_price")
OFFER_FIELDS = (*PRICE_FIELDS, "sale_from", "sale_until", "price_valid_until", "currency")


def field_kind(name: str) -> str:
    """The name under which a field is found in tables of fields: every `sales.<start>` counts as `sale_price`."""
    return "sale_price" if name.startswith(SALE) else name


def is_sale_field(name: str) -> bool:
    return field_kind(name) in SALE_FIELDS


@dataclass(slots=True)
class Patch:
    product: Fields = field(default_factory=dict)
    skus: dict[int, Fields] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.product or self.skus)

    def entries(self) -> Iterator[tuple[int | None, str, Any]]:
        """(SKU id or None, field, value) for all that the patch mentions."""
        for name, value in self.product.items():
            yield None, name, value
        for sku_id, fields in self.skus.items():
            for name, value in fields.items():
                yield sku_id, name, value

    def set(self, sku_id: int | None, name: str, value: Any) -> None:
        (self.product if sku_id is None else self.skus.setdefault(sku_id, {}))[name] = value

    @property
    def new_sku_ids(self) -> list[int]:
        return [sku_id for sku_id in self.skus if sku_id < 0]

    def fingerprint(self) -> str:
        text = orjson.dumps(self.to_json(), option=orjson.OPT_SORT_KEYS)
        return hashlib.blake2b(text, digest_size=16).hexdigest()

    def to_json(self) -> dict[str, Any]:
        return {"product": self.product, "skus": list(self.skus.items())}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Patch:
        return cls(data["product"], dict(data["skus"]))


def fields_of(part: Product | Sku) -> Fields:
    """A product's or a SKU's own fields, flat and as a patch spells them. Those at their default are absent."""
    return flattened(part.own_json())


def flattened(fields: dict[str, Any]) -> Fields:
    """The same, of a product's or a SKU's JSON, which it uses up."""
    fields.pop("id", None)
    fields.pop("skus", None)
    for name, value in fields.pop("attributes", {}).items():
        fields[ATTRIBUTE + name] = value
    for name, value in fields.pop("sales", {}).items():
        fields[SALE + name] = value
    return fields


_DEFAULTS = {"status": "online", "stock_kind": "quantity"}


def canonical(name: str, value: Any) -> Any:
    """Setting a field to its default is the same as clearing it."""
    return None if value in ([], "") or value == _DEFAULTS.get(name) else value


def shown(name: str, value: Any) -> Any:
    """The reverse of `canonical`, for people."""
    return _DEFAULTS.get(name) if value is None else value


def differing(current: Fields, wanted: Fields) -> Fields:
    """The part of `wanted` that would change something."""
    found = {}
    for name, raw in wanted.items():
        now = current.get(name)
        if raw == now and type(raw) is str and raw:  # most of a file says again what is live
            continue
        if (value := canonical(name, raw)) != now or type(value) is not type(now):
            found[name] = value
    return found


def apply(base: Product | None, patch: Patch) -> Product:
    """The patched document. Raises pydantic's ValidationError if a value does not fit its field."""
    document = base.own_json() if base else {}
    _overwrite(document, patch.product)
    skus = {sku.id: sku.own_json() for sku in base.skus} if base else {}
    for sku_id, fields in patch.skus.items():
        _overwrite(skus.setdefault(sku_id, {"id": sku_id}) if sku_id < 0 else skus[sku_id], fields)
        if skus[sku_id].get("status") != "offline":
            skus[sku_id].pop("undone", None)  # whatever puts it back on sale ends that
    return Product.model_validate(document | {"skus": list(skus.values())})


def _overwrite(target: dict[str, Any], fields: Fields) -> None:
    for name, value in fields.items():
        holder = target
        if "." in name and name.startswith((ATTRIBUTE, SALE)):
            group, _, name = name.partition(".")
            holder = target.setdefault(group, {})
        if value is None:
            holder.pop(name, None)
        else:
            holder[name] = value


def renumber(product: Product, ids: Mapping[int, int]) -> Product:
    """Give the new SKUs their lasting ids."""
    if not ids:
        return product
    skus = tuple(sku.model_copy(update={"id": ids[sku.id]}) if sku.id in ids else sku for sku in product.skus)
    return product.model_copy(update={"skus": skus})
