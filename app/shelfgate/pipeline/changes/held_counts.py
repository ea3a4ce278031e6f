"""Stock counts that wait for a reviewer together with their product's change."""

from sqlalchemy import Connection

from shelfgate import stock as inventory
from shelfgate.model.source import Count
from shelfgate.pipeline.staging import STOCK, StagedChange, StagedCount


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
