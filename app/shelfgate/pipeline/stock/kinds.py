"""Changes of a SKU's kind of stock, by an edit or with its category. The old kind's balances then stop counting."""

from collections.abc import Mapping

from shelfgate.errors import Problem, StockCode
from shelfgate.model.document import Product, Sku
from shelfgate.model.patch import Patch


def skus_setting_kind(patch: Patch) -> list[int]:
    """The live SKUs whose kind the patch sets."""
    return [sku_id for sku_id, fields in patch.skus.items() if sku_id > 0 and "stock_kind" in fields]


def changed_skus(before: Product | None, patch: Patch, after: Product) -> list[Sku]:
    """The SKUs of `after` whose kind of stock has changed."""
    if before is None or not skus_setting_kind(patch):
        return []
    kinds = {sku.id: sku.stock_kind for sku in before.skus}
    return [sku for sku in after.skus if kinds.get(sku.id, sku.stock_kind) != sku.stock_kind]


def open_lock_errors(before: Product | None, patch: Patch, after: Product, locked: Mapping[int, int]) -> list[Problem]:
    """An error for each SKU whose kind changes while it has locks, which orders could then not consume or unlock."""
    field = "category" if "category" in patch.product else "stock_kind"
    return [
        StockCode.STOCK_KIND_FIXED.error(field, sku=sku.label or after.key, locked=locked[sku.id])
        for sku in changed_skus(before, patch, after)
        if locked.get(sku.id)
    ]
