"""Resolves a row's availability and status where they depend on the live SKUs or on the clock."""

from collections.abc import Sequence
from datetime import datetime

from shelfgate.model.document import Availability, Product, Sku, Status
from shelfgate.model.source import UNCOUNTED, Count, SourceRow
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.stock import on_hand

_WITHOUT_COUNT = {None: Availability.BY_COUNT.value, Availability.BACKORDER: Availability.COUNT_BACKORDER.value}


def resolve_availability(items: Sequence[PlanItem], live: Product | None, context: PlanContext, now: datetime) -> None:
    """Set the availability and the status among the SKU fields of each matched row."""
    skus = {sku.id: sku for sku in live.skus} if live else {}
    for item in items:
        if item.sku_id is not None:
            row, sku = item.row, skus.get(item.sku_id)
            _set_from_count(row, sku.availability if sku else None, on_hand(context.stock, item.sku_id))
            if row.can_expire:
                _expire_or_renew(row, live, sku, now)
    if parent := next((item for item in items if item.row.shared_availability and item.sku_id is None), None):
        _share_stock(parent, items, list(skus.values()), context)


def _set_from_count(row: SourceRow, live: Availability | None, live_count: Count) -> None:
    count = live_count if row.stock is None else row.stock
    if row.sold_out:
        if (count != UNCOUNTED and count > 0) or (row.stock is None and live is Availability.WITHHELD):
            row.sku["availability"] = Availability.WITHHELD.value
    elif row.count_missing:
        awaiting = _WITHOUT_COUNT.get(row.sku.get("availability", live))
        if awaiting and (count == UNCOUNTED or awaiting == live):
            row.sku["availability"] = awaiting
    elif row.stock == UNCOUNTED and live in _WITHOUT_COUNT.values():
        row.sku.setdefault("availability", None)  # no count is to come


def _expire_or_renew(row: SourceRow, live: Product | None, sku: Sku | None, now: datetime) -> None:
    """Take a feed's item offline once it has expired, and put it online again when the feed renews it."""
    if row.expires_at and row.expires_at <= now:
        row.sku["status"] = Status.OFFLINE.value
    elif live and sku and sku.price_valid_until and sku.price_valid_until <= now.date():
        last_day = row.sku.setdefault("price_valid_until", None)
        if last_day != sku.price_valid_until.isoformat() and live.status_of(sku) is Status.OFFLINE:
            row.sku.setdefault("status", Status.ONLINE.value)


def _share_stock(parent: PlanItem, items: Sequence[PlanItem], skus: Sequence[Sku], context: PlanContext) -> None:
    """Give a parent's availability to the variants without a count of their own, in the file or not."""
    if parent.failed:
        return
    shared, stated = parent.row.shared_availability, set()
    for item in items:
        if item.row.uses_parent_stock:
            item.row.sku["availability"] = shared
        if "availability" in item.row.sku or isinstance(item.row.stock, int):
            stated.add(item.sku_id)
    for sku in skus:
        if sku.id not in stated and sku.id not in context.stock:
            parent.other_skus.setdefault(sku.id, {})["availability"] = shared
