"""Which counts of a sheet or a form the publish transaction records."""

from collections.abc import Iterable, Mapping, Sequence

from shelfgate.catalog import Live
from shelfgate.errors import StockCode
from shelfgate.inventory import Tallied
from shelfgate.inventory.movements import below_locked
from shelfgate.model.document import StockKind
from shelfgate.model.source import Count
from shelfgate.supply.books import Books
from shelfgate.supply.staging import StagedCount


def plain_counts(
    books: Books, task_id: int, counts: Sequence[tuple[str, StagedCount]], lives: Iterable[Live]
) -> dict[int, Count]:
    """By SKU id. One figure says nothing of stores, dates or codes, so such a count is left out with a warning."""
    slotted = {sku.id for live in lives for sku in live.product.skus if sku.stock_kind != StockKind.QUANTITY}
    for _, count in counts:
        if count.sku_id in slotted:
            books.note(task_id, count.item_no, [StockCode.STOCK_KEPT_ELSEWHERE.warning("stock")])
    return {count.sku_id: count.on_hand for _, count in counts if count.sku_id not in slotted}


def warn_below_locked(
    books: Books, task_id: int, counts: Iterable[tuple[str, StagedCount]], lives: Mapping[str, Live], tallied: Tallied
) -> None:
    """Add a warning to each row whose count has left orders with more locked than is on hand."""
    for key, count in counts:
        if (balance := tallied.below_locked.get(count.sku_id)) and (sku := lives[key].product.sku(count.sku_id)):
            warning = below_locked("stock", sku.label or lives[key].product.key, balance.on_hand, balance.locked)
            books.note(task_id, count.item_no, [warning])
