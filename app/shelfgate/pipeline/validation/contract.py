"""The trade contract layer: checks a product's resource, rules, buyer inputs and rate plans, and that they agree."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from shelfgate.errors import CategoryCode, Problem, RowCode
from shelfgate.model.document import Product, Resource, Sku, StockKind
from shelfgate.model.fields import MEMBERS
from shelfgate.model.keys import MAX_KEY_LENGTH, fold
from shelfgate.model.patch import Patch
from shelfgate.model.resource import DEGREES, coordinate
from shelfgate.model.source import Fields

_MAX_NIGHTS = 365


def product_problems(product: Product, patch: Patch) -> Iterator[Problem]:
    fields, rule = patch.product, product.fulfilment_rule
    if product.resource and not fields.keys().isdisjoint(MEMBERS["resource"]):
        yield from _resource(product.resource, titled=bool(product.title))
    if "input_schema" in fields:
        yield from _names("input_schema", [entry.name for entry in product.input_schema])
    if (limits := product.sellable_rule) and not fields.keys().isdisjoint(MEMBERS["sellable_rule"]):
        least, most = limits.min_quantity, limits.max_quantity
        if least is not None and most is not None and least > most:
            yield CategoryCode.QUANTITIES_CROSSED.error("sellable_rule", least=least, most=most)
    if rule is None:
        return
    asks = any(entry.required for entry in product.input_schema)
    if rule.method == "top_up" and not asks and not fields.keys().isdisjoint(("fulfilment_rule", "input_schema")):
        yield CategoryCode.BUYER_INPUT_NEEDED.error("input_schema", rule=rule.code)
    pooled = {
        sku.stock_kind == StockKind.CODE_POOL
        for sku in product.skus
        if "fulfilment_rule" in fields or sku.id < 0 or "stock_kind" in patch.skus.get(sku.id, ())
    }
    if rule.method == "code" and False in pooled:
        yield CategoryCode.STOCK_SOURCE_MISSING.error("fulfilment_rule", rule=rule.code)
    elif rule.method != "code" and True in pooled:
        yield CategoryCode.FULFILMENT_MISMATCH.error("fulfilment_rule", rule=rule.code)


def sku_problems(product: Product, sku: Sku, fields: Fields, *, refund_changes: bool) -> Iterator[Problem]:
    if "rate_plans" in fields:
        yield from _names("rate_plans", [plan.name for plan in sku.rate_plans])
        for plan in sku.rate_plans:
            if not 1 <= plan.min_nights <= _MAX_NIGHTS:
                yield CategoryCode.NIGHTS_INVALID.error("rate_plans", nights=str(plan.min_nights), limit=_MAX_NIGHTS)
    rule = product.refund_rule
    refundable = next((plan for plan in sku.rate_plans if plan.refundable), None)
    if (refund_changes or "rate_plans" in fields) and refundable and rule and rule.policy == "none":
        yield CategoryCode.REFUND_CONTRADICTED.warning("refund_rule", plan=refundable.name[:120], rule=rule.code)


def _resource(resource: Resource, *, titled: bool) -> Iterator[Problem]:
    if titled and not resource.name.strip():
        yield CategoryCode.NAME_MISSING.error("resource")
    for name, limit in DEGREES.items():
        text = getattr(resource, name)
        if not text:
            if resource.latitude or resource.longitude:
                yield CategoryCode.COORDINATE_ALONE.error(name)
        elif coordinate(text) != text or abs(Decimal(text)) > limit:
            yield CategoryCode.COORDINATE_INVALID.error(name, value=text[:120])


def _names(field: str, names: Sequence[str]) -> Iterator[Problem]:
    seen = set()
    for name in names:
        if not name.strip():
            yield CategoryCode.NAME_MISSING.error(field)
        elif len(name) > MAX_KEY_LENGTH:
            yield RowCode.VALUE_TOO_LONG.error(field, limit=MAX_KEY_LENGTH)
        elif fold(name) in seen:
            yield CategoryCode.NAME_REPEATED.error(field, value=name)
        seen.add(fold(name))
