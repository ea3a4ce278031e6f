"""Row problems that list the rows or SKUs which they are about."""

from collections.abc import Sequence

from shelfgate.errors import Problem, RowCode
from shelfgate.model.document import Sku

LISTED = 8


def listing(texts: Sequence[str], separator: str) -> str:
    return separator.join([*texts[:LISTED], *(["…"] if len(texts) > LISTED else [])])


def ambiguous(key: str, candidates: Sequence[Sku | str]) -> Problem:
    """Build the error for a name that fits several SKUs, which are given as SKUs or by their labels."""
    labels = [sku if isinstance(sku, str) else sku.label or f"#{sku.id}" for sku in candidates]
    return RowCode.AMBIGUOUS_SKU.error("sku", key=key, matches=listing(labels, "; "))
