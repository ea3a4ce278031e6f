"""The live catalog and its history. Only `publish` writes it."""

from shelfgate.catalog.publish import Publication, publish, reserve_ids
from shelfgate.catalog.reading import (
    Live,
    by_code,
    by_id,
    by_key,
    documents,
    history,
    lock_by_key,
    walk,
)
from shelfgate.catalog.sellable import unsellable_reasons

__all__ = [
    "Live",
    "Publication",
    "by_code",
    "by_id",
    "by_key",
    "documents",
    "history",
    "lock_by_key",
    "publish",
    "reserve_ids",
    "unsellable_reasons",
    "walk",
]
