"""Which counts of a sheet or a form the publish transaction records."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from shelfgate.catalog import PublishedProduct
from shelfgate.errors import StockCode
from shelfgate.infra.db import TaskRow
from shelfgate.model.document import StockKind
from shelfgate.model.source import Count
from shelfgate.pipeline.stages import counted_at
from shelfgate.pipeline.staging import StagedCount
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.stock import CountResult, Sender, record_counts, slots
from shelfgate.stock.movements import below_locked


def sender_of(task: TaskRow) -> Sender:
    return Sender(task.id, task.operator_id, counted_at(task))


def record(
    conn: Connection,
    updates: TaskUpdates,
    task: TaskRow,
    counts: Sequence[tuple[str, StagedCount]],
    published: Iterable[PublishedProduct],
) -> CountResult:
    """Record the counts. One figure says nothing of stores, dates or codes, so it is left out there with a warning."""
    kinds = {sku.id: sku.stock_kind for live in published for sku in live.product.skus}
    figures: dict[tuple[int, str], Count] = {}
    for _, count in counts:
        kind = kinds.get(count.sku_id, StockKind.QUANTITY)
        if kind is StockKind.QUANTITY:
            figures[count.sku_id, slots.WHOLE] = count.on_hand
        elif kind is StockKind.PER_STORE and count.stores:
            figures |= {(count.sku_id, slots.of_store(code)): held for code, held in count.stores.items()}
        else:
            updates.note(task.id, count.item_no, [StockCode.STOCK_KEPT_ELSEWHERE.warning("stock")])
    return record_counts(conn, figures, sender_of(task))


def warn_below_locked(
    updates: TaskUpdates,
    task_id: int,
    counts: Iterable[tuple[str, StagedCount]],
    published: Mapping[str, PublishedProduct],
    result: CountResult,
) -> None:
    """Add a warning to each row whose count has left orders with more locked than is on hand."""
    for key, count in counts:
        if (balance := result.below_locked.get(count.sku_id)) and (sku := published[key].product.sku(count.sku_id)):
            warning = below_locked("stock", sku.label or published[key].product.key, balance.on_hand, balance.locked)
            updates.note(task_id, count.item_no, [warning])
