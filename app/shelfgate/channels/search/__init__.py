"""Finding products by their words or their codes, and the index that makes it fast."""

from shelfgate.channels.search.products import Found, ProductFilters, listing, put_off, selection, sku_summaries

__all__ = ["Found", "ProductFilters", "listing", "put_off", "selection", "sku_summaries"]
