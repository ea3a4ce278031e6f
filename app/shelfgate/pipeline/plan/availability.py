"""What a shop says of availability, where its meaning depends on the live SKUs or on the clock."""

from collections.abc import Sequence
from datetime import datetime

from shelfgate.model.document import Availability, Product, Sku, Status
from shelfgate.model.source import UNCOUNTED, Count, SourceRow
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.stock import on_hand

_WITHOUT_COUNT = {None: Availability.BY_COUNT.value, Availability.BACKORDER: Availability.COUNT_BACKORDER.value}


def resolve_availability(lines: Sequence[PlanItem], live: Product | None, context: PlanContext, now: datetime) -> None:
    """Put the availability and status that each matched row comes to among its SKU fields."""
    skus = {sku.id: sku for sku in live.skus} if live else {}
    for line in lines:
        if line.sku_id is not None:
            row, sku = line.row, skus.get(line.sku_id)
            _weigh_count(row, sku.availability if sku else None, on_hand(context.stock, line.sku_id))
            if row.can_expire:
                _expire_or_renew(row, live, sku, now)
    if parent := next((line for line in lines if line.row.shared_availability and line.sku_id is None), None):
        _share_stock(parent, lines, list(skus.values()), context)


def _weigh_count(row: SourceRow, live: Availability | None, live_count: Count) -> None:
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
    """A feed's item goes offline once it has expired, and comes back when the feed renews it."""
    if row.expires_at and row.expires_at <= now:
        row.sku["status"] = Status.OFFLINE.value
    elif live and sku and sku.price_valid_until and sku.price_valid_until <= now.date():
        last_day = row.sku.setdefault("price_valid_until", None)
        if last_day != sku.price_valid_until.isoformat() and live.status_of(sku) is Status.OFFLINE:
            row.sku.setdefault("status", Status.ONLINE.value)


def _share_stock(parent: PlanItem, lines: Sequence[PlanItem], skus: Sequence[Sku], context: PlanContext) -> None:
    """A parent's stock decides for the variants that have no count of their own, in the file or not."""
    if parent.failed:
        return
    shared, stated = parent.row.shared_availability, set()
    for line in lines:
        if line.row.uses_parent_stock:
            line.row.sku["availability"] = shared
        if "availability" in line.row.sku or isinstance(line.row.stock, int):
            stated.add(line.sku_id)
    for sku in skus:
        if sku.id not in stated and sku.id not in context.stock:
            parent.other_skus.setdefault(sku.id, {})["availability"] = shared
