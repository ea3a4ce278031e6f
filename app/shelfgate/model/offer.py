"""What a buyer pays at a given moment, and whether they can buy."""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from shelfgate.model.document import Availability, Sale, Sku
from shelfgate.model.sales import named_sales

# The availabilities that say nothing without a count, and what each means when the count is not positive.
_NEEDS_COUNT: dict[Availability | None, Availability] = {
    Availability.BY_COUNT: Availability.OUT_OF_STOCK,
    Availability.COUNT_BACKORDER: Availability.BACKORDER,
}


class Price(NamedTuple):
    amount: Decimal
    struck_through: Decimal | None
    on_sale: bool


def sales_of(sku: Sku) -> list[Sale]:
    """All of a SKU's sales, earliest first. Some may be over."""
    return list(named_sales(sku).values()) if sku.sales or sku.sale_price is not None else []


def current_sales(sku: Sku, moment: datetime) -> list[Sale]:
    """The sales that run at the moment or are still to come, earliest first."""
    return [sale for sale in sales_of(sku) if not sale.is_over(moment)]


def sale_edges(sku: Sku, now: datetime) -> set[datetime]:
    """The moments after `now` at which a sale starts or ends."""
    return {edge for sale in sales_of(sku) for edge in (sale.starts_at, sale.ends_at) if edge and edge > now}


def price_at(sku: Sku, moment: datetime) -> Price:
    """What a buyer pays at the moment for a published SKU, which always has a price."""
    assert sku.price is not None
    for sale in sales_of(sku):
        if sale.price < sku.price and sale.runs_at(moment):
            return Price(sale.price, sku.price, on_sale=True)
    higher = sku.compare_at_price is not None and sku.compare_at_price > sku.price
    return Price(sku.price, sku.compare_at_price if higher else None, on_sale=False)


def availability(sku: Sku, available: int | None) -> Availability | None:
    """What buyers are told of a SKU's stock, or None if unknown. `available` is None if stock is not counted."""
    if sku.availability is Availability.WITHHELD:
        return Availability.OUT_OF_STOCK
    if available is None:
        return None if sku.availability in _NEEDS_COUNT else sku.availability or Availability.IN_STOCK
    if available > 0:
        return Availability.IN_STOCK
    return _NEEDS_COUNT.get(sku.availability) or sku.availability or Availability.OUT_OF_STOCK
