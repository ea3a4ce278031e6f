"""Which counts of a sheet or a form the publish transaction records."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from shelfgate.catalog import Live
from shelfgate.errors import StockCode
from shelfgate.infra.db.rows import TaskRow
from shelfgate.model.document import StockKind
from shelfgate.model.source import Count
from shelfgate.pipeline.stages import counted_at
from shelfgate.pipeline.staging import StagedCount
from shelfgate.pipeline.task_updates import Books
from shelfgate.stock import Tallied, record_counts, slots
from shelfgate.stock.movements import below_locked


def record(
    conn: Connection, books: Books, task: TaskRow, counts: Sequence[tuple[str, StagedCount]], lives: Iterable[Live]
) -> Tallied:
    """Record the counts. One figure says nothing of stores, dates or codes, so it is left out there with a warning."""
    kinds = {sku.id: sku.stock_kind for live in lives for sku in live.product.skus}
    by_slot = defaultdict[str, dict[int, Count]](dict)
    for _, count in counts:
        kind = kinds.get(count.sku_id, StockKind.QUANTITY)
        if kind is StockKind.QUANTITY:
            by_slot[slots.WHOLE][count.sku_id] = count.on_hand
        elif kind is StockKind.PER_STORE and count.stores:
            for code, held in count.stores.items():
                by_slot[slots.of_store(code)][count.sku_id] = held
        else:
            books.note(task.id, count.item_no, [StockCode.STOCK_KEPT_ELSEWHERE.warning("stock")])
    tallied, taken_at = Tallied(), counted_at(task)
    for slot, some in sorted(by_slot.items()):
        tallied.add(record_counts(conn, some, taken_at=taken_at, task_id=task.id, actor=task.operator_id, slot=slot))
    return tallied


def warn_below_locked(
    books: Books, task_id: int, counts: Iterable[tuple[str, StagedCount]], lives: Mapping[str, Live], tallied: Tallied
) -> None:
    """Add a warning to each row whose count has left orders with more locked than is on hand."""
    for key, count in counts:
        if (balance := tallied.below_locked.get(count.sku_id)) and (sku := lives[key].product.sku(count.sku_id)):
            warning = below_locked("stock", sku.label or lives[key].product.key, balance.on_hand, balance.locked)
            books.note(task_id, count.item_no, [warning])
