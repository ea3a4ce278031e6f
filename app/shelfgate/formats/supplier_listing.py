"""Row context for what a supplier's run implies about a SKU outside its cells, such as its removal from the list."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from shelfgate.errors import SupplierCode
from shelfgate.formats.types import RawRow, Reading
from shelfgate.model.document import Product, Sku, Status
from shelfgate.model.source import SourceRow

DELISTED = "delisted"
RELISTED = "relisted"
UNPRICED = "unpriced"  # the supplier has no valid price for it
SAME_STOCK = "same_stock"  # the row's stock figure, if it has been counted before


def read_context(row: SourceRow, context: Mapping[str, Any]) -> None:
    """Apply to a SKU's row the context that its supplier's run has added."""
    if UNPRICED in context and is_withdrawn_at_zero(row):
        del row.sku["price"]
    if UNPRICED in context and row.sku.get("price") is None:
        row.sku["status"] = Status.OFFLINE.value
        row.problems.append(SupplierCode.NO_VALID_PRICE.warning("price"))
    elif RELISTED in context:
        row.sku.setdefault("status", Status.ONLINE.value)
    # A person who corrects a failed row may have typed another figure.
    row.repeats_count = SAME_STOCK in context and context[SAME_STOCK] == stock_figure(row)


def is_withdrawn_at_zero(row: SourceRow) -> bool:
    """Whether a row takes its SKU offline with a price of 0, which then means that it has no price."""
    price = row.sku.get("price")
    return row.sku.get("status") == Status.OFFLINE and price is not None and not Decimal(price)


def stock_figure(row: SourceRow) -> str | None:
    """Return a row's stock as a text to compare, or None if the row states no stock."""
    if row.stock is None:
        return None
    return repr((row.stock, row.place, row.sku.get("availability"))) if row.place else str(row.stock)


def delisting_raw_row(row_no: int, reading: Reading, product: Product, sku: Sku) -> RawRow:
    """Build the raw row that takes a SKU offline. Its cells are only for display."""
    shown = {"product": product.key, "sku": sku.code, "status": Status.OFFLINE.value}
    cells = [next((shown[name] or "" for name in names if name in shown), "") for names in reading.fields]
    return RawRow(row_no, cells, {DELISTED: {"product": product.key, "sku": sku.code, "options": sku.options}})


def read_delisting(row_no: int, named: Mapping[str, Any]) -> SourceRow:
    return SourceRow(
        row_no,
        named["product"],
        named["sku"],
        tuple((name, value) for name, value in named["options"]),
        options_identify=True,
        sku={"status": Status.OFFLINE.value},
        partial=True,
        problems=[SupplierCode.NO_LONGER_LISTED.warning("status")],
    )
