"""Fails the rows that would overwrite a change which their author has not seen."""

from collections.abc import Iterator, Sequence

from shelfgate.model.document import Product
from shelfgate.model.merge import Conflict, merge_fields
from shelfgate.model.patch import fields_of
from shelfgate.model.source import Fields
from shelfgate.pipeline.plan.compose import ComposedPatch
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.pipeline.seen_state import Baseline
from shelfgate.pipeline.staging import STOCK
from shelfgate.pipeline.validation import conflict_problem
from shelfgate.stock import on_hand


def drop_known_counts(items: Sequence[PlanItem]) -> None:
    """Drop each stock count that repeats the one in the row's baseline, so that sold goods do not come back."""
    for item in items:
        seen = item.baseline
        if seen and item.sku_id and item.sku_id not in seen.recounted and item.row.stock == seen.stock.get(item.sku_id):
            item.row.stock = None


def report_conflicts(
    items: Sequence[PlanItem], composed: ComposedPatch, live: Product | None, context: PlanContext
) -> bool:
    """Set the `conflicts` of the rows that have a baseline, and return whether a row has failed for one."""
    failed = False
    for item in items:
        if item.baseline and live and item.is_active:
            item.conflicts = list(_conflicts(item, item.baseline, composed, live, context))
            for conflict in item.conflicts if context.fails_conflicts else ():
                item.report(conflict_problem(conflict))
                failed = True
    return failed


def _conflicts(
    item: PlanItem, seen: Baseline, composed: ComposedPatch, live: Product, context: PlanContext
) -> Iterator[Conflict]:
    if item in composed.changing:
        if wanted := _product_changes(item, seen, composed, live):
            yield from merge_fields(None, seen.fields(None), fields_of(live), wanted)[1]
        for sku_id in filter(None, (item.sku_id, *item.other_skus)):
            if (wanted := composed.patch.skus.get(sku_id, {})) and (sku := live.sku(sku_id)):
                # A currency that the row states and that is live is not in the patch, yet its amounts are in it.
                stated = {"currency": currency} if (currency := item.row.sku.get("currency")) else {}
                yield from merge_fields(sku_id, seen.fields(sku_id), fields_of(sku), stated | wanted)[1]
    count, own_id = item.row.stock, item.sku_id
    if count is not None and own_id is not None and own_id in seen.stock and not item.row.repeats_count:
        now = on_hand(context.stock, own_id)
        if now not in (seen.stock[own_id], count):
            yield Conflict(own_id, STOCK, seen.stock[own_id], now, count)


def _product_changes(item: PlanItem, seen: Baseline, composed: ComposedPatch, live: Product) -> Fields:
    """Return the changes of product fields that a row asks for. A SKU's status can change the product's."""
    changes = {
        name: value
        for name, value in composed.patch.product.items()
        if item in composed.authors.get(name, ()) or (name == "status" and "status" in item.row.sku)
    }
    images, seen_images = changes.get("images") or [], seen.fields(None).get("images", ())
    only_adds = item.row.gallery and images[: len(live.images)] == list(live.images)
    if only_adds and set(images[len(live.images) :]).isdisjoint(seen_images):
        changes.pop("images", None)  # it keeps every live picture, and brings back none that was removed
    return changes
