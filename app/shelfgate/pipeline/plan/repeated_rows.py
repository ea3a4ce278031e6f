"""Several rows about one SKU: its stock at several locations, more pictures, a plain repeat, or a contradiction."""

from collections import defaultdict
from collections.abc import Sequence

from shelfgate.errors import RowCode
from shelfgate.model.document import Availability
from shelfgate.model.keys import fold
from shelfgate.model.source import UNCOUNTED, Fields, SourceRow
from shelfgate.pipeline.product_plan import PlanItem
from shelfgate.pipeline.row_problems import LISTED, listing


def resolve_repeats(items: Sequence[PlanItem]) -> None:
    by_sku = defaultdict(list)
    for item in items:
        if item.sku_id is not None:
            by_sku[item.sku_id].append(item)
    for same_sku in by_sku.values():
        if len(same_sku) == 1:
            continue
        by_place = defaultdict(list)
        for item in same_sku:
            by_place[tuple(map(fold, item.row.place))].append(item)
        for first, *others in by_place.values():
            _resolve_same_location(first, others)
        if len(by_place) > 1:
            _sum_locations([item for item in same_sku if item.sku_id is not None and not item.is_skipped])


def row_name(row: SourceRow) -> str:
    return row.sku_code or " / ".join([row.product_key or "", *(value for _, value in row.options or ())])


def _resolve_same_location(first: PlanItem, others: Sequence[PlanItem]) -> None:
    for item in others:
        if _only_adds_pictures(first.row, item.row):
            item.sku_id = None
    others = [item for item in others if item.sku_id is not None]
    if all(_is_duplicate(first.row, other.row) for other in others):
        for other in others:
            other.is_skipped = True
            other.report(RowCode.DUPLICATE_ROW.warning(row=first.row.row_no))
    else:
        _fail_as_duplicates([first, *others])


def _fail_as_duplicates(items: Sequence[PlanItem]) -> None:
    for item in items:
        rows = [str(other.row.row_no) for other in items[: LISTED + 2] if other is not item]
        item.report(RowCode.DUPLICATE_KEY.error("sku", key=row_name(item.row), rows=listing(rows, ", ")))


def _values(row: SourceRow) -> Fields:
    return {name: value for name, value in row.sku.items() if name not in ("code", "options")}


def _is_duplicate(first: SourceRow, other: SourceRow) -> bool:
    same_sku = (_values(first), first.stock, first.errors) == (_values(other), other.stock, other.errors)
    same_product = all(first.product.get(name) == value for name, value in other.product.items())
    return same_sku and same_product and first.unread == other.unread


def _only_adds_pictures(first: SourceRow, other: SourceRow) -> bool:
    """Tell whether `other` has pictures of its own, and otherwise at most repeats `first`."""
    pictures = other.product.get("images") or other.gallery
    if not pictures or pictures == (first.product.get("images") or first.gallery) or other.exported or other.errors:
        return False
    return (
        other.stock in (None, first.stock)
        and all(first.sku.get(name) == value for name, value in _values(other).items() if name != "image")
        and all(first.product.get(name) == value for name, value in other.product.items() if name != "images")
    )


def _sum_locations(items: Sequence[PlanItem]) -> None:
    """Give each of a SKU's location rows the SKU's total stock, and the SKU fields of all those rows."""
    if failed := next((item for item in items if item.failed), None):
        for item in items:
            if not item.failed:
                item.report(RowCode.LOCATION_FAILED.error("stock", row=failed.row.row_no))
        return
    rows = [item.row for item in items]
    # A location that is out of stock adds nothing, and says nothing of the others.
    selling = [row for row in rows if row.sku.get("availability") != Availability.OUT_OF_STOCK and not row.sold_out]
    for row in rows:
        if selling and not any(row is other for other in selling):
            row.sku.pop("availability", None)
            row.stock, row.sold_out, row.locations = 0, False, {row.place[0]: 0}
    fields: Fields = {}
    if any(fields.setdefault(name, value) != value for row in rows for name, value in row.sku.items()):
        _fail_as_duplicates(items)
        return
    counts = [count for row in rows for count in row.locations.values()]
    is_counted = all(row.stock != UNCOUNTED for row in rows)
    for row in rows:
        row.sku = dict(fields)
        row.stock = UNCOUNTED if not is_counted else sum(counts) if counts else None
