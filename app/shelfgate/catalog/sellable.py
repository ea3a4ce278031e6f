"""Whether a product may be online."""

from collections.abc import Iterator

from shelfgate.errors import CategoryCode, Problem
from shelfgate.model.document import Product, Status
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
