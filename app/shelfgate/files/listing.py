"""What a supplier says by leaving a SKU out of its list, or by listing it again. No cell holds it; the context does."""

from collections.abc import Mapping
from typing import Any

from shelfgate.errors import SupplierCode
from shelfgate.files.types import RawRow, Reading
from shelfgate.model.document import Product, Sku, Status
from shelfgate.model.source import SourceRow

DELISTED = "delisted"
RELISTED = "relisted"


def delisting(row_no: int, reading: Reading, product: Product, sku: Sku) -> RawRow:
    """The row that takes a SKU offline. Its cells are only for people to look at."""
    shown = {"product": product.key, "sku": sku.code, "status": Status.OFFLINE.value}
    cells = [next((shown[name] or "" for name in names if name in shown), "") for names in reading.fields]
    return RawRow(row_no, cells, {DELISTED: {"product": product.key, "sku": sku.code, "options": sku.options}})


def delisted_row(row_no: int, named: Mapping[str, Any]) -> SourceRow:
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
