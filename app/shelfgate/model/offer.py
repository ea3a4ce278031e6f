"""What a buyer pays at a given moment, and whether they can buy."""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from shelfgate.model.document import Availability, Sku

# The availabilities that say nothing without a count, and what each means when the count is not positive.
_NEEDS_COUNT: dict[Availability | None, Availability] = {
    Availability.BY_COUNT: Availability.OUT_OF_STOCK,
    Availability.COUNT_BACKORDER: Availability.BACKORDER,
}


class Price(NamedTuple):
    amount: Decimal
    struck_through: Decimal | None
    on_sale: bool


def price_at(sku: Sku, moment: datetime) -> Price:
    """For a published SKU, which always has a price."""
    assert sku.price is not None
    started = sku.sale_from is None or sku.sale_from <= moment
    ended = sku.sale_until is not None and sku.sale_until <= moment
    if sku.sale_price is not None and sku.sale_price < sku.price and started and not ended:
        return Price(sku.sale_price, sku.price, on_sale=True)
    higher = sku.compare_at_price is not None and sku.compare_at_price > sku.price
    return Price(sku.price, sku.compare_at_price if higher else None, on_sale=False)


def has_sale_after(sku: Sku, moment: datetime) -> bool:
    """One that runs then, or is still to come."""
    return sku.sale_price is not None and (sku.sale_until is None or sku.sale_until > moment)


def availability(sku: Sku, available: int | None) -> Availability | None:
    """In stock, out of stock or on back order; None if unknown. `available` is None when stock is not counted."""
    if sku.availability is Availability.WITHHELD:
        return Availability.OUT_OF_STOCK
    if available is None:
        return None if sku.availability in _NEEDS_COUNT else sku.availability or Availability.IN_STOCK
    if available > 0:
        return Availability.IN_STOCK
    return _NEEDS_COUNT.get(sku.availability) or sku.availability or Availability.OUT_OF_STOCK
