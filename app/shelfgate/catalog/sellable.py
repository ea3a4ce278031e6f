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
    """A title and a price are checked before this: without them a product is not stored at all."""
    return [reason for name in template.required_objects for reason in _lacks(product, name, template.code)]


def must_count(sku: Sku, template: CategoryTemplate) -> bool:
    """Codes cannot be sold without limit, whatever the category says."""
    return template.counts_stock or sku.stock_kind == StockKind.CODE_POOL


def stock_reasons(product: Product, template: CategoryTemplate, counted: Container[int]) -> list[Problem]:
    """`counted` are the SKUs that have a balance. One is enough, so a new variant takes no product offline."""
    needing = [sku.id for sku in product.skus if must_count(sku, template) and not sku.archived]
    if needing and not any(sku_id in counted for sku_id in needing):
        return [StockCode.STOCK_NEVER_INITIALISED.warning("stock")]
    return []


def _lacks(product: Product, name: str, category: str) -> Iterator[Problem]:
    if name == "rate_plans":
        if bare := next((sku for sku in product.skus if not sku.rate_plans and sku.status != Status.OFFLINE), None):
            yield CategoryCode.RATE_PLAN_MISSING.warning(name, sku=bare.label or product.key)
    elif not getattr(product, name):
        yield _MISSING[name].warning(name, category=category)
    elif name == "resource" and product.resource:
        if not product.resource.city_code:
            yield CategoryCode.LOCATION_MISSING.warning("city")
        if not product.resource.latitude:
            yield CategoryCode.LOCATION_MISSING.warning("latitude")
