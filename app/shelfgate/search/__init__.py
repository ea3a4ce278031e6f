"""Finding products by SKU, title or barcode."""

from shelfgate.search.products import Filters, listing, selection

__all__ = ["Filters", "listing", "selection"]
