"""What a plan can tell of stock before it is applied, so that a preview or a dry run says the same as the import."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from shelfgate.catalog import PublishedProduct, stock_reasons
from shelfgate.errors import StockCode
from shelfgate.model.document import Product, StockKind
from shelfgate.model.keys import fold
from shelfgate.model.patch import Patch
from shelfgate.model.source import UNCOUNTED
from shelfgate.pipeline.product_plan import PlanContext, PlanItem, ProductPlan
from shelfgate.pipeline.staging import StagedCount
from shelfgate.pipeline.statuses import Action
from shelfgate.pipeline.stock import kinds
from shelfgate.pipeline.validation import Finding
from shelfgate.stock import on_hand, stores
from shelfgate.stock.queries import on_hand_by_store


def with_stores(
    conn: Connection, merchant_id: int, published: Iterable[PublishedProduct], context: PlanContext
) -> PlanContext:
    """Add the merchant's stores, and their stock of these products, for rows that give stock by location."""
    names = stores.of_merchant(conn, merchant_id)
    codes = {fold(name): code for code, name in names.items()} | {fold(code): code for code in names}
    sku_ids = (sku.id for live in published for sku in live.product.skus if sku.stock_kind == StockKind.PER_STORE)
    return replace(context, stores=codes, store_stock=on_hand_by_store(conn, sku_ids))


def open_locks(before: Product | None, patch: Patch, after: Product | None, context: PlanContext) -> list[Finding]:
    locked = {
        sku_id: context.stock[sku_id].locked for sku_id in kinds.skus_setting_kind(patch) if sku_id in context.stock
    }
    return [Finding(None, problem) for problem in kinds.open_lock_errors(before, patch, after, locked)] if after else []


def take_counts(plan: ProductPlan, before: Product | None, context: PlanContext) -> None:
    """Add the rows' stock counts to the plan. A single figure does not apply to stock kept by store, date or code."""
    product, anew = plan.after or before, kinds.skus_setting_kind(plan.patch)
    slotted = {sku.id for sku in product.skus if sku.stock_kind != StockKind.QUANTITY} if product else set()
    by_store = {sku.id for sku in product.skus if sku.stock_kind == StockKind.PER_STORE} if product else set()
    located = defaultdict(list)
    for line in plan.lines:
        if not line.counts or line.sku_id is None or line.row.stock is None:
            continue
        if line.row.repeats_count and line.sku_id > 0 and line.sku_id not in anew:
            continue
        if line.row.sums_stores:
            line.action = line.action or Action.UPDATE
            plan.counts.append(StagedCount(line.sku_id, line.row.stock, line.item_no, {}))
            continue
        if line.sku_id in by_store and line.row.locations:
            located[line.sku_id].append(line)
            continue
        count = StagedCount(line.sku_id, line.row.stock, line.item_no)
        agrees = count.on_hand == on_hand(context.stock, count.sku_id) and count.sku_id not in anew
        if count.sku_id in slotted:
            if not agrees:
                line.report(StockCode.STOCK_KEPT_ELSEWHERE.warning("stock"))
        elif not agrees:
            line.action = line.action or Action.UPDATE
            plan.counts.append(count)
        elif count.sku_id in context.stock:
            plan.agreed_counts.append(count)
    for sku_id, lines in located.items():
        _take_store_counts(plan, sku_id, lines, context)


def _take_store_counts(plan: ProductPlan, sku_id: int, lines: Sequence[PlanItem], context: PlanContext) -> None:
    """Each location of a SKU that is kept by store is one of the merchant's stores."""
    before, counted = context.store_stock.get(sku_id, {}), Counter[str]()
    codes_of: dict[PlanItem, list[str]] = defaultdict(list)
    for line in lines:
        for name, count in line.row.locations.items():
            if code := context.stores.get(fold(name)):
                counted[code] += count
                codes_of[line].append(code)
            else:
                # A row that is part of the patch, or that counts other stores too, cannot fail for this alone.
                is_all = not line.action and len(line.row.locations) == 1
                report = StockCode.STORE_UNKNOWN.error if is_all else StockCode.STORE_UNKNOWN.warning
                line.report(report("location", value=name[:120]))
    total = sum({**before, **counted}.values())
    for line, codes in codes_of.items():
        if changed := {code: counted[code] for code in codes if counted[code] != before.get(code)}:
            line.action = line.action or Action.UPDATE
            plan.counts.append(StagedCount(sku_id, total, line.item_no, changed))


def foresee_hold(plan: ProductPlan, before: Product | None, context: PlanContext) -> None:
    """Warn if the product will be offline for want of a count."""
    product, line = plan.after or before, next((line for line in plan.lines if line.action), None)
    if product is None or line is None:
        return
    anew, counts = kinds.skus_setting_kind(plan.patch), {count.sku_id: count.on_hand for count in plan.counts}
    counted = {count.sku_id for count in plan.counts if count.stores} | {
        sku.id
        for sku in product.skus
        if (
            counts[sku.id] != UNCOUNTED
            if sku.id in counts and sku.stock_kind == StockKind.QUANTITY
            else sku.id in context.stock and sku.id not in anew
        )
    }
    if reasons := stock_reasons(product, context.templates[product.category], counted):
        told = next((one for one in plan.lines if one.item_no in plan.patch_items), line)
        for reason in reasons:
            told.report(reason)
