"""Fails the rows that would overwrite a change which their author has not seen."""

from collections.abc import Iterator, Sequence

from shelfgate.model.document import Product
from shelfgate.model.merge import Conflict, merge_fields
from shelfgate.model.patch import fields_of
from shelfgate.model.source import Fields
from shelfgate.pipeline.plan.compose import ComposedPatch
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.pipeline.seen_state import Baseline
from shelfgate.pipeline.validation import conflict_problem
from shelfgate.stock import on_hand

STOCK = "stock"


def drop_known_counts(lines: Sequence[PlanItem]) -> None:
    """Take out each stock figure that its author had seen counted, so that sold goods do not come back."""
    for line in lines:
        seen = line.baseline
        if seen and line.sku_id and line.sku_id not in seen.recounted and line.row.stock == seen.stock.get(line.sku_id):
            line.row.stock = None


def report_conflicts(
    lines: Sequence[PlanItem], composed: ComposedPatch, live: Product | None, context: PlanContext
) -> bool:
    """Set the `conflicts` of the rows that have a baseline. Returns whether a row has failed for one."""
    failed = False
    for line in lines:
        if line.baseline and live and line.counts:
            line.conflicts = list(_conflicts(line, line.baseline, composed, live, context))
            for conflict in line.conflicts if context.fails_conflicts else ():
                line.report(conflict_problem(conflict))
                failed = True
    return failed


def _conflicts(
    line: PlanItem, seen: Baseline, composed: ComposedPatch, live: Product, context: PlanContext
) -> Iterator[Conflict]:
    if line in composed.changing:
        if wanted := _product_changes(line, seen, composed, live):
            yield from merge_fields(None, seen.fields(None), fields_of(live), wanted)[1]
        for sku_id in filter(None, (line.sku_id, *line.other_skus)):
            if (wanted := composed.patch.skus.get(sku_id, {})) and (sku := live.sku(sku_id)):
                # A currency that the row states and that is live is not in the patch, yet its amounts are in it.
                stated = {"currency": currency} if (currency := line.row.sku.get("currency")) else {}
                yield from merge_fields(sku_id, seen.fields(sku_id), fields_of(sku), stated | wanted)[1]
    count, own_id = line.row.stock, line.sku_id
    if count is not None and own_id is not None and own_id in seen.stock and not line.row.repeats_count:
        now = on_hand(context.stock, own_id)
        if now not in (seen.stock[own_id], count):
            yield Conflict(own_id, STOCK, seen.stock[own_id], now, count)


def _product_changes(line: PlanItem, seen: Baseline, composed: ComposedPatch, live: Product) -> Fields:
    """The changes of product fields that this row asks for. The product's status follows from its SKUs' too."""
    changes = {
        name: value
        for name, value in composed.patch.product.items()
        if line in composed.authors.get(name, ()) or (name == "status" and "status" in line.row.sku)
    }
    images, known = changes.get("images") or [], seen.fields(None).get("images", ())
    only_adds = line.row.gallery and images[: len(live.images)] == list(live.images)
    if only_adds and set(images[len(live.images) :]).isdisjoint(known):
        changes.pop("images", None)  # it keeps every live picture, and brings back none that was removed
    return changes
