"""Checks of a SKU's sales, and dropping those that are over."""

from collections.abc import Iterator
from datetime import datetime

from shelfgate import clock
from shelfgate.errors import Problem, RowCode, SaleCode
from shelfgate.model.document import Product, Sale, Sku
from shelfgate.model.money import price_text
from shelfgate.model.patch import SALE, Patch
from shelfgate.model.sales import PLAIN, named_sales, written_by
from shelfgate.model.source import Fields


def problems(sku: Sku, fields: Fields, now: datetime) -> Iterator[Problem]:
    """Yield the problems of the sales that the patch `fields` write. `sku` is the patched SKU."""
    sales, written = named_sales(sku), written_by(fields)
    windows = [(sale.starts_at, sale.ends_at) for name, sale in sales.items() if name in written - {PLAIN}]
    if not fields.keys().isdisjoint(("sale_from", "sale_until")):
        windows.append((sku.sale_from, sku.sale_until))
    if any(start and end and end <= start for start, end in windows):
        yield RowCode.SALE_WINDOW_INVALID.error("sale_until")
    unchecked = dict(sales)
    for name, sale in sales.items():
        if name in written:
            del unchecked[name]
            if other := next((other for other in unchecked.values() if sale.overlaps(other, now)), None):
                texts = {"sale": sale_text(sale, sku.currency), "other": sale_text(other, sku.currency)}
                yield SaleCode.SALES_OVERLAP.error("sale_price", **texts)
        is_repriced = name in fields or ("price" in fields and not sale.is_over(now))
        if is_repriced and sku.price and sale.price >= sku.price:
            amounts = {"sale": price_text(sale.price, sku.currency), "price": price_text(sku.price, sku.currency)}
            yield RowCode.SALE_NOT_LOWER.warning("sale_price", **amounts)


def kept_dates(stated: Fields, sale: Sale, now: datetime) -> Iterator[Problem]:
    """Warn that a new sale price does not apply now, because of a date that the stated columns left as it was."""
    if sale.ends_at and sale.is_over(now) and "sale_until" not in stated:
        yield RowCode.SALE_ALREADY_OVER.warning("sale_until", day=sale.ends_at.date().isoformat())
    if sale.starts_at and sale.starts_at > now and "sale_from" not in stated:
        yield RowCode.SALE_NOT_YET.warning("sale_from", day=sale.starts_at.date().isoformat())


def sale_text(sale: Sale, currency: str | None) -> str:
    """Describe a sale for a stored message, in no language: its price, and its window in UTC."""
    start, end = (f"{edge:%Y-%m-%d %H:%M}" if edge else "…" for edge in (sale.starts_at, sale.ends_at))
    window = f" ({start} \N{EN DASH} {end} UTC)" if sale.starts_at or sale.ends_at else ""
    return price_text(sale.price, currency) + window


def without_past_sales(product: Product, patch: Patch) -> Product:
    """Drop the past sales that the patch does not mention from each SKU that gets a sale, so they do not pile up."""

    def pruned(sku: Sku) -> Sku:
        fields = patch.skus.get(sku.id, {})
        if not (sku.sales and any(value and name.startswith(SALE) for name, value in fields.items())):
            return sku
        now = clock.now()
        kept = {key: sale for key, sale in sku.sales.items() if SALE + key in fields or not sale.is_over(now)}
        return sku.model_copy(update={"sales": kept})

    if not any(sku.sales for sku in product.skus):
        return product
    return product.model_copy(update={"skus": tuple(map(pruned, product.skus))})
