"""Stock counts that wait for a reviewer together with their product's change."""

from dataclasses import replace

from sqlalchemy import Connection

from shelfgate import stock as inventory
from shelfgate.catalog import PublishedProduct
from shelfgate.model.source import Count
from shelfgate.pipeline.risk import Assessor
from shelfgate.pipeline.staging import STOCK, StagedChange, StagedCount


def with_counts_held(staged: StagedChange, live: PublishedProduct | None, assessor: Assessor) -> StagedChange:
    """Make the rows that only count stock part of the change, if the product's counts are to wait."""
    if not (staged.counts and assessor.holds_counts(live)):
        return staged
    items = sorted({*staged.items, *(count.item_no for count in staged.counts)})
    return replace(staged, items=items, holds_counts=True)


def before_and_after(conn: Connection, staged: StagedChange) -> dict[int, tuple[Count, Count]]:
    """Return, by SKU id, the stock on hand and the count that waits."""
    stock = inventory.balances(conn, (count.sku_id for count in staged.held_counts))
    return {count.sku_id: (inventory.on_hand(stock, count.sku_id), count.on_hand) for count in staged.held_counts}


def outdated_by(newer: StagedChange, older: StagedChange) -> list[StagedCount]:
    """Return the held counts of `older` that `newer` gives again. A count by store needs all of its stores again."""
    recounted = {count.sku_id for count in newer.counts} | {sku_id for sku_id, name in newer.restated if name == STOCK}
    stores = {(count.sku_id, store) for count in newer.counts for store in count.stores or ()}
    return [
        count
        for count in older.held_counts
        if count.sku_id in recounted and all((count.sku_id, store) in stores for store in count.stores or ())
    ]
