"""Stock: a ledger beside the product, by SKU id. It makes no product version."""

from shelfgate.stock.counts import CountResult, Sender, confirm_counts, record_counts
from shelfgate.stock.ledger import Balance, balances, last_counted_by, locked_units, on_hand, open_empty
from shelfgate.stock.reversal import Reversal, counted_stores, reversals, reverse_counts
