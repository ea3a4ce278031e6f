"""Row problems that list the rows or SKUs which they are about."""

from collections.abc import Sequence

from shelfgate.errors import Problem, RowCode

LISTED = 8


def listing(texts: Sequence[str], separator: str) -> str:
    return separator.join([*texts[:LISTED], *(["…"] if len(texts) > LISTED else [])])


def ambiguous(key: str, labels: Sequence[str]) -> Problem:
    return RowCode.AMBIGUOUS_SKU.error("sku", key=key, matches=listing(labels, "; "))
