"""What a plan can tell of stock before it is applied, so that a preview or a dry run says the same as the import."""

from shelfgate.catalog import stock_reasons
from shelfgate.errors import StockCode
from shelfgate.inventory import on_hand
from shelfgate.model.document import Product, StockKind
from shelfgate.model.patch import Patch
from shelfgate.model.source import UNCOUNTED
from shelfgate.supply.planning.lines import Facts, ProductPlan
from shelfgate.supply.staging import StagedCount
from shelfgate.supply.statuses import Action
from shelfgate.supply.stock import kinds
from shelfgate.supply.validation import Finding


def open_locks(before: Product | None, patch: Patch, after: Product | None, facts: Facts) -> list[Finding]:
    locked = {sku_id: facts.stock[sku_id].locked for sku_id in kinds.may_change(patch) if sku_id in facts.stock}
    return [Finding(None, problem) for problem in kinds.open_locks(before, patch, after, locked)] if after else []


def take_counts(plan: ProductPlan, before: Product | None, facts: Facts) -> None:
    """From a file's rows. One figure says nothing of stores, dates or codes."""
    product, anew = plan.after or before, kinds.may_change(plan.patch)
    slotted = {sku.id for sku in product.skus if sku.stock_kind != StockKind.QUANTITY} if product else set()
    for line in plan.lines:
        if not line.counts or line.sku_id is None or line.row.stock is None:
            continue
        if line.row.repeats_count and line.sku_id > 0 and line.sku_id not in anew:
            continue
        count = StagedCount(line.sku_id, line.row.stock, line.item_no)
        agrees = count.on_hand == on_hand(facts.stock, count.sku_id) and count.sku_id not in anew
        if count.sku_id in slotted:
            if not agrees:
                line.report(StockCode.STOCK_KEPT_ELSEWHERE.warning("stock"))
        elif not agrees:
            line.action = line.action or Action.UPDATE
            plan.counts.append(count)
        elif count.sku_id in facts.stock:
            plan.agreed_counts.append(count)


def foresee_hold(plan: ProductPlan, before: Product | None, facts: Facts) -> None:
    """Warn if the product will be offline for want of a count."""
    product, line = plan.after or before, next((line for line in plan.lines if line.action), None)
    if product is None or line is None:
        return
    anew, counts = kinds.may_change(plan.patch), {count.sku_id: count.on_hand for count in plan.counts}
    counted = {
        sku.id
        for sku in product.skus
        if (
            counts[sku.id] != UNCOUNTED
            if sku.id in counts and sku.stock_kind == StockKind.QUANTITY
            else sku.id in facts.stock and sku.id not in anew
        )
    }
    if reasons := stock_reasons(product, facts.templates[product.category], counted):
        told = next((one for one in plan.lines if one.item_no in plan.patch_items), line)
        for reason in reasons:
            told.report(reason)
