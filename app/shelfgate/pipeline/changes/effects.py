"""What a waiting change does, in the few columns by which the queue is grouped.

A group's key names every kind of thing that its changes do. So a change that also alters a refund rule is
never approved among plain price cuts.
"""

from datetime import datetime
from decimal import Decimal
from typing import Any

from shelfgate import clock
from shelfgate.model.document import Product
from shelfgate.model.patch import Patch
from shelfgate.model.sales import named_sales, written_by
from shelfgate.pipeline.risk.moves import price_moves
from shelfgate.pipeline.risk.score import field_kinds
from shelfgate.pipeline.staging import StagedChange

# In the order in which a group's title names them.
EFFECTS = (
    *("down", "up", "sale", "currency", "category", "resource", "refund_rule", "fulfilment_rule"),
    *("product", "new", "status", "identity", "price", "content", "count"),
)
_LARGEST_MOVE = 10**9


def columns(live: Product | None, staged: StagedChange, after: Product | None) -> dict[str, Any]:
    """Return a change's `group_key` and its largest `price_move` in 0.01%. `after` is None if only counts wait."""
    if after is None:
        return {"group_key": "count", "price_move": None}
    before = live.baseline_for(after) if live else None
    if before is None:
        return {"group_key": "product", "price_move": None}
    moves = price_moves(before, after, {}, clock.now())
    effects = field_kinds(staged.patch) | ({"count"} if staged.held_counts else set())
    if moves or "currency" in effects:
        effects.discard("price")
    effects |= {"sale" if move.is_sale else "down" if move.ratio < 0 else "up" for move in moves}
    key = ".".join(name for name in EFFECTS if name in effects)
    if not moves:
        return {"group_key": key, "price_move": None}
    largest = max(moves, key=lambda move: move.factor).ratio
    return {"group_key": f"{key}~{_band(largest)}", "price_move": min(round(largest * 10_000), _LARGEST_MOVE)}


def sale_start(patch: Patch, after: Product) -> datetime | None:
    """Return when the first of the sales that a patch sets or alters begins."""
    starts = (
        sale.starts_at
        for sku in after.skus
        if (written := written_by(patch.skus.get(sku.id, ())))
        for name, sale in named_sales(sku).items()
        if name in written and sale.starts_at
    )
    return min(starts, default=None)


def effects_of(group_key: str) -> list[str]:
    return group_key.partition("~")[0].split(".")


def _band(ratio: Decimal) -> int:
    """Round a price move to the nearest ten percent; far above double the price, to the nearest power of ten."""
    if ratio >= 2:
        return int(100 * 10 ** min((3 * (ratio + 1)).adjusted(), 6))
    return min(int(ratio * 10 + Decimal("0.5").copy_sign(ratio)) * 10, 100)
