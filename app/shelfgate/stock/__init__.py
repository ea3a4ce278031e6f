"""Stock: a ledger beside the product, by SKU id. It makes no product version."""

from shelfgate.stock.ledger import (
    Balance,
    CountResult,
    balances,
    confirm_counts,
    last_counted_by,
    locked_units,
    on_hand,
    open_empty,
    record_counts,
)
from shelfgate.stock.reversal import Reversal, counted_stores, reversals, reverse_counts
