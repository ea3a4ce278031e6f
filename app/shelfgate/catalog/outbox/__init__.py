"""The log of what changed, in commit order, and how far each consumer has read it."""

from shelfgate.catalog.outbox.consumers import ConsumerStatus, consumer_statuses, is_behind, move
from shelfgate.catalog.outbox.events import Event, EventType
from shelfgate.catalog.outbox.feed import Cursor, EventPage, PublicEvent, Selection, events_after
from shelfgate.catalog.outbox.gaps import Gaps
from shelfgate.catalog.outbox.log import advance, append, count_between, head, read, time_of, watermark

__all__ = [
    "ConsumerStatus",
    "Cursor",
    "Event",
    "EventPage",
    "EventType",
    "Gaps",
    "PublicEvent",
    "Selection",
    "advance",
    "append",
    "consumer_statuses",
    "count_between",
    "events_after",
    "head",
    "is_behind",
    "move",
    "read",
    "time_of",
    "watermark",
]
