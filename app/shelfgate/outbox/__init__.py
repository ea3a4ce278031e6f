"""The log of what changed, in commit order, and how far each consumer has read it."""

from shelfgate.outbox.events import Event, EventType
from shelfgate.outbox.log import advance, append, head, read, watermark

__all__ = ["Event", "EventType", "advance", "append", "head", "read", "watermark"]
