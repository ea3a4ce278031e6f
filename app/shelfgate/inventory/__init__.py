"""Stock: a ledger beside the product, by SKU id. It makes no product version."""

from shelfgate.inventory.ledger import Balance, Tallied, balances, confirm_counts, on_hand, record_counts

__all__ = ["Balance", "Tallied", "balances", "confirm_counts", "on_hand", "record_counts"]
