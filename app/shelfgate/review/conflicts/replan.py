"""What the rows of a sheet proposed, when they failed in planning for a conflict."""

from shelfgate import stock
from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.categories import current_templates, look_up, words_in
from shelfgate.errors import Problem
from shelfgate.infra.accounts import merchants
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.site import Site
from shelfgate.model.source import Fields
from shelfgate.pipeline import raw_rows
from shelfgate.pipeline.plan import baselines
from shelfgate.pipeline.plan.file_rows import plan_rows
from shelfgate.pipeline.product_plan import PlanContext, PlanItem
from shelfgate.pipeline.seen_state import Baseline
from shelfgate.review.conflicts.three_way import STOCK, Proposal


def of_rows(
    site: Site, task: TaskRow, live: PublishedProduct, item_no: int, conflicted: list[int]
) -> tuple[list[int], Proposal, list[Problem]]:
    """Plan again the row `item_no` and those of the `conflicted` that start from the same version, failing none for it.

    Returns their item numbers, their proposal, and their other errors.
    """
    raw = raw_rows.load_raw(site.blobs, task, conflicted)
    with site.db.read() as conn:
        reader = raw_rows.reader(site, conn, task)
        read = [reader.read(raw[n], live.product.category) for n in conflicted]
        lines = [PlanItem(n, row) for n, row in zip(conflicted, read, strict=True)]
        facts = PlanContext(
            templates=current_templates(conn),
            category=task.category_code,
            default_currency=merchants.get(conn, task.merchant_id).currency,
            stock=stock.balances(conn, (sku.id for sku in live.product.skus)),
            versions=baselines.attach(conn, task, {live.key: lines}, raw, {live.key: live}),
            known=look_up(conn, task.merchant_id, (w for row in read for w in words_in(row.product, live.product))),
            fails_conflicts=False,
        )
    start = lines[conflicted.index(item_no)].baseline or Baseline()
    lines = [line for line in lines if (line.baseline or Baseline()).version == start.version]
    (plan,) = plan_rows([(lines, live)], facts)
    conflicts = {(one.sku_id, one.field): one for line in lines if line.counts for one in line.conflicts}
    counts = {}
    for count in plan.counts:
        conflict = conflicts.get((count.sku_id, STOCK))
        seen = conflict.base if conflict else stock.on_hand(facts.stock, count.sku_id)
        counts[count.sku_id] = (seen, count.on_hand)
    proposal = Proposal(
        start.product,
        start.version,
        plan.patch,
        counts,
        [one for one in conflicts.values() if one.field != STOCK],
        {line.sku_id: _seen(line, line.sku_id) for line in lines if line.sku_id},
    )
    return [line.item_no for line in lines], proposal, [error for line in lines for error in line.row.errors]


def _seen(line: PlanItem, sku_id: int) -> Fields:
    """A SKU as the row's author knew it, in the currency that the row's amounts are in."""
    fields = line.baseline.fields(sku_id) if line.baseline else {}
    is_disputed = any(conflict.field == "currency" for conflict in line.conflicts)
    return fields | {"currency": currency} if (currency := line.row.sku.get("currency")) and not is_disputed else fields
