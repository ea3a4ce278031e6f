"""A SKU has a balance for each of its slots: one for a quantity or a pool, else one for each store or date."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from shelfgate.model.document import StockKind

WHOLE = ""
STORE = "store:"
DATE = "date:"
POOL = "pool"

# Only the slots that begin with the prefix of a SKU's present kind make up its stock.
PREFIXES = {StockKind.QUANTITY: WHOLE, StockKind.PER_STORE: STORE, StockKind.PER_DATE: DATE, StockKind.CODE_POOL: POOL}


def of_store(code: str) -> str:
    return STORE + code


def of_day(day: date) -> str:
    return DATE + day.isoformat()


def name_of(slot: str) -> str:
    """A slot's store code or date; empty for a quantity or a pool."""
    return slot.partition(":")[2]


def lapses_at(slot: str, zone: tzinfo) -> datetime | None:
    """The end of a date's slot in the site's zone, until which it can be sold. None for other slots."""
    if not (slot.startswith(DATE) and name_of(slot)):
        return None
    return datetime.combine(date.fromisoformat(name_of(slot)) + timedelta(days=1), time(), zone).astimezone(UTC)
