"""The log of what changed, in commit order, and how far each consumer has read it."""

from shelfgate.catalog.outbox.events import EventType
from shelfgate.catalog.outbox.feed import Cursor, EventPage, Selection, events_after
from shelfgate.catalog.outbox.gaps import Gaps
from shelfgate.catalog.outbox.log import append, count_between, head, read, time_of, watermark

__all__ = [
    "Cursor",
    "EventPage",
    "EventType",
    "Gaps",
    "Selection",
    "append",
    "count_between",
    "events_after",
    "head",
    "read",
    "time_of",
    "watermark",
]
