"""Which of a SKU's rows in a detail table, such as its prices, is in force."""

from collections.abc import Iterable, Mapping
from datetime import datetime, time
from typing import Any, NamedTuple

Row = Mapping[str, Any]
_EARLIEST, _LATEST = datetime.min, datetime.max  # noqa: DTZ901 (the tables' times have no zone)


class Columns(NamedTuple):
    """The columns that date a row. A table may lack any of them."""

    start: str
    end: str
    changed: str


def row_in_force(rows: Iterable[Row], columns: Columns, now: datetime) -> Row | None:
    """Return the row valid at `now` that ends first; on a tie, the one that started last, then changed last.

    `now` is the site's local time. Where rows tie, a column in which they differ holds all their values, as in
    `10.00 or 12.00`. No reader takes that for a price or a count, so the row fails and nothing is guessed.
    """
    ranked = []
    for row in rows:
        start, end = _time(row.get(columns.start)) or _EARLIEST, _end(row.get(columns.end))
        if start <= now <= end:
            ranked.append(((_LATEST - end, start, _change_order(row.get(columns.changed))), row))
    if not ranked:
        return None
    best = max(rank for rank, _row in ranked)
    first, *tied = (row for rank, row in ranked if rank == best)
    return {name: _merge_values({first[name], *(row[name] for row in tied)}) for name in first} if tied else first


def parse_time(value: Any) -> datetime:
    return datetime.fromisoformat(str(value)).replace(tzinfo=None)


def _time(value: Any) -> datetime | None:
    try:
        return None if value is None else parse_time(value)
    except ValueError:
        return None


def _end(value: Any) -> datetime:
    """Parse the end of a validity period. A date without a time includes that whole day."""
    end = _time(value) or _LATEST
    return datetime.combine(end, time.max) if end.time() == time.min else end


def _change_order(value: Any) -> tuple[float, str]:
    """Return a sort key for a time that is kept as a number or as ISO 8601 text."""
    return (value, "") if isinstance(value, int | float) else (0, str(value or "").replace("T", " "))


def _merge_values(values: set[Any]) -> Any:
    return values.pop() if len(values) == 1 else " or ".join(sorted(map(str, values)))
