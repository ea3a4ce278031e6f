"""Whether a product may be online."""

from collections.abc import Container, Iterator

from shelfgate.errors import CategoryCode, Problem, StockCode
from shelfgate.model.document import Product, Sku, Status, StockKind
from shelfgate.model.template import CategoryTemplate

_MISSING = {
    "resource": CategoryCode.RESOURCE_MISSING,
    "fulfilment_rule": CategoryCode.FULFILMENT_RULE_MISSING,
    "refund_rule": CategoryCode.REFUND_RULE_MISSING,
    "input_schema": CategoryCode.INPUT_SCHEMA_MISSING,
}


def unsellable_reasons(product: Product, template: CategoryTemplate) -> list[Problem]:
    """Why the product lacks what its category requires. Validation has checked its title and price already."""
    return [
        reason for name in template.required_objects for reason in _missing_object_reasons(product, name, template.code)
    ]


def must_count(sku: Sku, template: CategoryTemplate) -> bool:
    """Whether the SKU needs a stock count to be sold. A pool of codes does, whatever the category says."""
    return template.counts_stock or sku.stock_kind == StockKind.CODE_POOL


def stock_reasons(product: Product, template: CategoryTemplate, counted: Container[int]) -> list[Problem]:
    """A warning if SKUs need a count and none is in `counted`. One suffices, so a new SKU takes nothing offline."""
    needing = [sku.id for sku in product.skus if must_count(sku, template) and not sku.archived]
    if needing and not any(sku_id in counted for sku_id in needing):
        return [StockCode.STOCK_NEVER_INITIALISED.warning("stock")]
    return []


def _missing_object_reasons(product: Product, name: str, category: str) -> Iterator[Problem]:
    if name == "rate_plans":
        if planless := next((sku for sku in product.skus if not sku.rate_plans and sku.status != Status.OFFLINE), None):
            yield CategoryCode.RATE_PLAN_MISSING.warning(name, sku=planless.label or product.key)
    elif not getattr(product, name):
        yield _MISSING[name].warning(name, category=category)
    elif name == "resource" and product.resource:
        if not product.resource.city_code:
            yield CategoryCode.LOCATION_MISSING.warning("city")
        if not product.resource.latitude:
            yield CategoryCode.LOCATION_MISSING.warning("latitude")
