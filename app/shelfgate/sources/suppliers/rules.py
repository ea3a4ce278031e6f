"""Which of a run's rows are worth sending, and when a list has shrunk too much. All of this is pure."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.sources.suppliers.records import Listing

# A failed or rejected row is sent again, though not so often that it floods the review queue.
RETRY_AFTER = timedelta(hours=12)
_FEW = 5
_TAKEN = (ItemStatus.SUCCESS, ItemStatus.SKIPPED, ItemStatus.REPLACED)


class SupplierProductState(Protocol):
    """A record with the outcome of its last row."""

    digest: int
    state: str
    as_of: datetime
    outcome: str | None
    sent_at: datetime | None
    cancel_requested: bool | None


@dataclass(frozen=True)
class Sieve:
    as_of: datetime  # of the run's rows
    now: datetime
    listed_at: datetime | None = None  # a complete list is news of every SKU, of the unlisted ones too
    thorough: bool = False  # someone has asked to have every row compared with the catalog

    def is_stale(self, known: SupplierProductState | None) -> bool:
        return any(time and time > self.as_of for time in (self.listed_at, known and known.as_of))

    def is_worth_sending(self, digest: int, known: SupplierProductState | None) -> bool:
        if self.thorough or known is None or known.digest != digest:
            return True
        return known.state in (Listing.DROPPED, Listing.ABSENT) or self.is_owed(known)

    def is_owed(self, known: SupplierProductState) -> bool:
        """Its last row never reached the catalog, and it is time to try again."""
        if known.outcome not in (None, ItemStatus.FAILED, ItemStatus.DLQ, ItemStatus.CANCELLED):
            return False
        return bool(known.cancel_requested) or known.sent_at is None or self.now - known.sent_at >= RETRY_AFTER


def is_taken(known: SupplierProductState) -> bool:
    return known.outcome in _TAKEN


def comes_back(known: SupplierProductState | None) -> bool:
    """It was sent offline for being unlisted or having no price, and no row has put that right yet."""
    return known is not None and (
        known.state in (Listing.DROPPED, Listing.UNPRICED) or (known.state == Listing.BACK and not is_taken(known))
    )


def listing_after(known: SupplierProductState | None, has_price: bool | None) -> Listing:
    """The state of a SKU that is sent. `has_price` is None for a row that does not mention the price."""
    if has_price is None and known is not None:
        has_price = known.state != Listing.UNPRICED
    if has_price is not None and not has_price:
        return Listing.UNPRICED
    return Listing.BACK if comes_back(known) else Listing.LISTED


def is_unusual(gone: int, listed: int, percent: int) -> bool:
    """In a small catalog every SKU is a large share, so a few may go unless they are most of it."""
    return gone * 100 > listed * percent and (gone >= _FEW or gone * 2 > listed or not percent)
