"""Prepares a ready-made patch for the planner, as one row for the product and one for each SKU."""

from dataclasses import replace

from shelfgate.catalog import PublishedProduct
from shelfgate.errors import RowCode
from shelfgate.model.document import Product
from shelfgate.model.merge import adopt_added_skus
from shelfgate.model.patch import Patch, changes_only, expand_objects
from shelfgate.model.source import SourceRow
from shelfgate.pipeline.edits import Edit
from shelfgate.pipeline.plan.product import plan_products
from shelfgate.pipeline.product_plan import PlanContext, PlanItem, ProductPlan
from shelfgate.pipeline.seen_state import Baseline
from shelfgate.pipeline.statuses import Action


def plan_edit(item_no: int, edit: Edit, live: PublishedProduct | None, context: PlanContext) -> ProductPlan:
    """Plan an edit all or nothing. The plan has one row, with the outcome and the problems of the whole."""
    outcome = PlanItem(item_no, SourceRow(item_no + 1, edit.product_key))
    base = context.versions.get(((live.id if live else edit.spu_id) or 0, edit.base_version or 0))
    known = {*edit.patch.new_sku_ids, *(sku.id for sku in (base.skus if base else ()))}
    if not known.issuperset([*edit.patch.skus, *edit.counts]) or not (base or edit.creates):
        outcome.report(RowCode.SKU_NOT_FOUND.error("product", key=edit.product_key))
    elif live and edit.creates:
        outcome.report(RowCode.SKU_EXISTS.error("product", key=edit.product_key))
    if outcome.failed:
        return ProductPlan([outcome])

    before = live.product if live else None
    lines = rows_of(item_no, edit, base if live else None, before)  # an archived product is planned as new
    (plan,) = plan_products([(lines, before)], replace(context, all_or_nothing=True))
    for problem in (problem for line in lines for problem in line.row.problems):
        outcome.report(problem)
    if plan.patch or plan.counts:
        outcome.action = Action.UPDATE if live else Action.CREATE
    stated, changed = _expanded(edit).entries(), {entry[:2] for entry in plan.patch.entries()}
    restated = [(sku_id, path) for sku_id, path, _ in stated if (sku_id or 0) >= 0 and (sku_id, path) not in changed]
    plan.restated = restated if edit.restates and live and not outcome.failed else []
    return replace(plan, lines=[outcome], patch_items=plan.patch_items[:1])


def rows_of(item_no: int, edit: Edit, base: Product | None, live: Product | None) -> list[PlanItem]:
    """The rows that say what an edit changes in `base`, with the SKUs addressed as they are in `live`."""
    patch, adopted = changes_only(base, _expanded(edit)), dict[int, int]()
    if live:
        patch, adopted = adopt_added_skus(base, live, patch)
    counts = {adopted.get(sku_id, sku_id): count for sku_id, count in edit.counts.items()}
    baseline = Baseline(edit.base_version, base) if base else None

    def row(sku_id: int | None) -> PlanItem:
        source = SourceRow(item_no + 1, edit.product_key, sales_resolved=True, literal=True)
        if sku_id is None:
            source.product = dict(patch.product)
        else:
            source.sku, source.stock = dict(patch.skus.get(sku_id, {})), counts.get(sku_id)
            source.sku_code, source.sums_stores = source.sku.get("code"), sku_id in edit.by_store
        return PlanItem(item_no, source, sku_id, baseline=baseline)

    return [row(sku_id) for sku_id in (None, *(patch.skus | counts))]


def _expanded(edit: Edit) -> Patch:
    return Patch(expand_objects(edit.patch.product), edit.patch.skus)
