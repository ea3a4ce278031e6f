"""A document as rows of the live tables."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Table

from shelfgate.catalog.queries import PublishedProduct
from shelfgate.infra.db import tables
from shelfgate.model.document import Sku, Status, StockKind
from shelfgate.model.keys import fold
from shelfgate.model.patch import OFFER_FIELDS

Rows = Iterator[tuple[Table, dict[str, Any]]]

# Each has a row only for the products that have the part.
PRODUCT_PARTS = {
    "resource": tables.resource,
    "sellable_rule": tables.sellable_rule,
    "fulfilment_rule": tables.fulfilment_rule,
    "refund_rule": tables.refund_rule,
    "input_schema": tables.input_schema,
}
SKU_PARTS = (tables.rate_plan, tables.sku_sale, tables.stock_config)


def product_rows(live: PublishedProduct) -> Rows:
    product = live.product
    statuses = {live.status_of(sku) for sku in product.skus}
    yield (
        tables.spu,
        {
            "id": live.id,
            "merchant_id": live.merchant_id,
            "product_key": live.key,
            "display_key": product.key,
            "category_code": product.category,
            "title": product.title,
            "folded_title": fold(product.title or ""),
            "description": product.description,
            "brand": product.brand,
            "images": list(product.images),
            "url": product.url,
            "attributes": product.attributes or None,
            "status": next((s for s in (Status.ONLINE, Status.PREORDER) if s in statuses), Status.OFFLINE).value,
            "unsellable": [reason.to_json() for reason in live.unsellable] or None,
            "version": live.version,
        },
    )
    for name, table in PRODUCT_PARTS.items():
        if getattr(product, name):
            definition = product.model_dump(mode="json", include={name})[name]
            yield table, {"spu_id": live.id, "definition": definition}


def sku_rows(live: PublishedProduct, position: int, sku: Sku) -> Rows:
    yield (
        tables.sku,
        {
            "id": sku.id,
            "spu_id": live.id,
            "merchant_id": live.merchant_id,
            "position": position,
            "code": sku.code,
            "code_key": fold(sku.code) if sku.code else None,
            "options": [list(option) for option in sku.options] or None,
            "status": sku.status.value,
            "undone": sku.undone,
            "gtin": sku.gtin,
            "mpn": sku.mpn,
            "image": sku.image,
            "url": sku.url,
            "attributes": sku.attributes or None,
        },
    )
    yield tables.offer, {"sku_id": sku.id} | {name: getattr(sku, name) for name in OFFER_FIELDS}
    for index, plan in enumerate(sku.rate_plans):
        yield tables.rate_plan, {"sku_id": sku.id, "position": index} | dict(plan)
    for name, sale in sku.sales.items():
        yield tables.sku_sale, {"sku_id": sku.id, "name": name, "spu_id": live.id} | dict(sale)
    if sku.availability or sku.stock_kind != StockKind.QUANTITY:
        availability = sku.availability and sku.availability.value
        yield (
            tables.stock_config,
            {"sku_id": sku.id, "stock_kind": sku.stock_kind.value, "availability": availability},
        )
