"""The three-way merge that moves a patch from the version it was made against onto the live one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shelfgate.model.document import Product
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.patch import PRICE_FIELDS, Patch, differing, field_kind, fields_of
from shelfgate.model.source import Fields


class Conflict(NamedTuple):
    sku_id: int | None
    field: str
    base: Any
    live: Any
    proposed: Any


@dataclass
class RebaseResult:
    patch: Patch  # against the live version; it still holds the conflicting values
    conflicts: list[Conflict] = field(default_factory=list)
    adopted: dict[int, int] = field(default_factory=dict)  # a new SKU's id -> the live SKU that it now is


def rebase(base: Product | None, live: Product, patch: Patch) -> RebaseResult:
    """`base` is None if the patch would create the product and someone else has created it meanwhile."""
    result = RebaseResult(Patch())
    # The key found the product, so it can differ only in its spelling, which stays.
    wanted = {name: value for name, value in patch.product.items() if name != "key"}
    result.patch.product, clashes = merge_fields(None, fields_of(base) if base else {}, fields_of(live), wanted)
    result.conflicts += clashes

    base_skus = {sku.id: sku for sku in base.skus} if base else {}
    live_skus = {sku.id: sku for sku in live.skus}
    added = {identity(fields_of(sku)): sku.id for sku in live.skus if sku.id not in base_skus}
    for sku_id, wanted in patch.skus.items():
        if sku_id < 0:
            twin = _twin(wanted, added)
            if twin is None:
                result.patch.skus[sku_id] = wanted
                continue
            result.adopted[sku_id] = twin
            if identity(wanted) in added:
                wanted = {name: value for name, value in wanted.items() if name not in ("code", "options")}
            sku_id = twin
        before = fields_of(base_skus[sku_id]) if sku_id in base_skus else {}
        fields, clashes = merge_fields(sku_id, before, fields_of(live_skus[sku_id]), wanted)
        result.conflicts += clashes
        if fields:
            result.patch.skus[sku_id] = fields
    return result


def merge_fields(sku_id: int | None, base: Fields, live: Fields, wanted: Fields) -> tuple[Fields, list[Conflict]]:
    """What is left to change in `live`, and where someone else changed the same field another way."""
    fields = differing(live, wanted)
    conflicts = [
        Conflict(sku_id, name, base.get(name), live.get(name), value)
        for name, value in fields.items()
        if live.get(name) != base.get(name)
    ]
    return fields, conflicts or list(_currency_conflicts(sku_id, base, live, wanted, fields))


def _currency_conflicts(
    sku_id: int | None, base: Fields, live: Fields, wanted: Fields, fields: Fields
) -> Iterator[Conflict]:
    """An amount means nothing without its currency, so the two conflict as if they were one field."""
    meant = wanted.get("currency", base.get("currency"))
    if base and "currency" not in fields and meant != live.get("currency"):
        if any(field_kind(name) in PRICE_FIELDS for name in fields):
            yield Conflict(sku_id, "currency", base.get("currency"), live.get("currency"), meant)
    elif base and "currency" in fields:
        for name in live | base:
            if field_kind(name) in PRICE_FIELDS and live.get(name) not in (base.get(name), wanted.get(name)):
                yield Conflict(sku_id, name, base.get(name), live.get(name), base.get(name))


Identity = tuple[str | None, tuple[tuple[str, str], ...]]


def identity(sku: Fields) -> Identity:
    """What tells a SKU from its siblings while it has no id."""
    return fold(sku["code"]) if sku.get("code") else None, fold_options(sku.get("options") or ())


def _twin(wanted: Fields, added: dict[Identity, int]) -> int | None:
    """The SKU that someone else has added and that this new one would repeat."""
    code, options = identity(wanted)
    if (code, options) in added:
        return added[code, options]
    for (other_code, other_options), sku_id in added.items():
        same_code = code is not None and code == other_code and not (options and other_options)
        same_options = options == other_options and not (code and other_code)
        if same_code or same_options:
            return sku_id
    return None
