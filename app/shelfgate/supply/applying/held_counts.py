"""Stock counts that wait for a reviewer together with their product's change."""

from dataclasses import replace

from shelfgate.catalog import Live
from shelfgate.supply.risk import Assessor
from shelfgate.supply.staging import Staged


def with_counts_held(staged: Staged, live: Live | None, assessor: Assessor) -> Staged:
    """Make the rows that only count stock part of the change, if the product's counts are to wait."""
    if not (staged.counts and assessor.holds_counts(live)):
        return staged
    items = sorted({*staged.items, *(count.item_no for count in staged.counts)})
    return replace(staged, items=items, holds_counts=True)
