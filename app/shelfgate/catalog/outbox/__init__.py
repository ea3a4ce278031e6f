"""The log of what changed, in commit order, and how far each consumer has read it."""

from shelfgate.catalog.outbox.events import EventType
from shelfgate.catalog.outbox.feed import Cursor, EventFilter, EventPage, events_after
from shelfgate.catalog.outbox.log import Gaps, append, count_between, head, read, time_of, watermark
