"""Whether a supplier's stock figure is a new count.

A supplier that does not know of the shop's sales repeats its figure, and counting that again would bring sold goods
back. So each SKU's record keeps the figure with the time at which it was first stated. The figure has arrived once
the ledger holds a count from that time or later.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import sku, spu, stock_balance, stock_ledger
from shelfgate.sources.suppliers import records
from shelfgate.stock.ledger import REVERSAL
from shelfgate.stock.slots import WHOLE

_LONGEST = 24  # characters in a stored figure


class Stated(NamedTuple):
    """The stock columns of a supplier's record."""

    stock: str | None = None
    stock_since: datetime | None = None
    earlier_stock: str | None = None  # the last figure before it that arrived

    @classmethod
    def of(cls, record: Record | None) -> "Stated":
        return cls(record.stock, record.stock_since, record.earlier_stock) if record else cls()


def combined(figures: Sequence[str | None]) -> str | None:
    """One figure for the rows of a SKU, which has several in a list of stock by location."""
    stated = [figure for figure in figures if figure is not None]
    if not stated:
        return None
    return stated[0] if len(stated) == 1 and len(stated[0]) <= _LONGEST else str(records.fingerprint(stated))


def restate(before: Stated, figure: str | None, as_of: datetime, counted_at: datetime | None) -> tuple[Stated, bool]:
    """What to remember after a row with this figure, and whether the figure is to be counted.

    `counted_at` is the time of the SKU's latest count, whoever made it.
    """
    if figure is None:
        return before, False
    has_arrived = bool(counted_at and before.stock_since and counted_at >= before.stock_since)
    if figure == before.stock:
        return before, not has_arrived
    if figure == before.earlier_stock and counted_at and not has_arrived:
        return Stated(figure, counted_at), False  # the figure in between never arrived, and this row withdraws it
    return Stated(figure, as_of, before.stock if has_arrived else before.earlier_stock), True


def count_times(conn: Connection, merchant_id: int, keys: Iterable[str]) -> dict[tuple[str, str], datetime]:
    """By product key and variant, when the SKU was last counted. A first count that was undone is none."""
    balance, line = stock_balance.c, stock_ledger.c
    was_undone = exists().where(
        line.sku_id == balance.sku_id, line.task_id + 0 == balance.counted_by, line.operation == REVERSAL
    )
    query = (
        select(spu.c.product_key, sku.c.code, sku.c.options, balance.counted_at)
        .select_from(spu.join(sku).join(stock_balance, (balance.sku_id == sku.c.id) & (balance.slot == WHOLE)))
        .where(spu.c.merchant_id == merchant_id, balance.counted | ~was_undone)
    )
    found = fetch_in(conn, query, spu.c.product_key, keys)
    return {(key, records.variant_of(key, code, options or ())): at for key, code, options, at in found}
