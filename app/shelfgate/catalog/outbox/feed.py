"""Events as other systems get them, by webhook or from the API. A row of the log is one event for each of its types."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate.catalog.outbox import log
from shelfgate.catalog.outbox.events import EventType, types_in
from shelfgate.catalog.outbox.log import Gaps
from shelfgate.errors import DeliveryCode
from shelfgate.infra.db import OutboxEventDetailRow, Page, Query, page_of, straight_join
from shelfgate.infra.db.tables import merchant, outbox_event, spu

# Only a product's events have an index. Any other filter looks at this many positions at a time.
WINDOW = 10_000

_NUMBERS = {kind: number for number, kind in enumerate(EventType, 1)}
_event = outbox_event.c


class Cursor(NamedTuple):
    """A place in the log: after all of `position`, and after the event types up to `part` of the next position."""

    position: int = 0
    part: int = 0

    def __str__(self) -> str:
        return f"{self.position}.{self.part}" if self.part else str(self.position)

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        match = re.fullmatch(r"([0-9]{1,18})(?:\.([0-9]{1,2}))?", text or "0")
        if match is None:
            raise DeliveryCode.EVENT_CURSOR_INVALID.refusal("cursor", value=text[:50])
        return cls(int(match[1]), int(match[2] or 0))


@dataclass(frozen=True, slots=True)
class PublicEvent:
    id: str  # the same wherever and however often it is delivered
    type: EventType
    position: int
    timestamp: datetime
    merchant: str
    product: str
    product_id: int
    version: int
    trace_id: str


@dataclass(frozen=True)
class EventFilter:
    types: Collection[EventType] | None = None
    merchant_id: int | None = None
    spu_id: int | None = None
    trace_id: str | None = None


EVERYTHING = EventFilter()


@dataclass(frozen=True)
class EventPage:
    events: list[PublicEvent]
    cursor: Cursor  # go on from here, also when there were no events
    has_more: bool


def events_after(conn: Connection, cursor: Cursor, limit: int, selection: EventFilter = EVERYTHING) -> EventPage:
    """Return a page of events, oldest first. With a filter, a page may be short or empty and yet not the last."""
    end = head = log.head(conn)
    if selection.spu_id is None:
        end = min(head, Gaps.load(conn).shift(max(cursor.position, log.oldest(conn) - 1), WINDOW))
    query = _changes(selection).where(_event.position > cursor.position, _event.position <= end)
    events: list[PublicEvent] = []
    # The first row may have been read to its end already, and one more than fits shows that there is more.
    for row in conn.execute(query.order_by(_event.position).limit(limit + 2)).all():
        done = cursor.part if row.position == cursor.position + 1 else 0
        for event in events_of(row, selection.types):
            if _NUMBERS[event.type] <= done:
                continue
            if len(events) == limit:
                last = events[-1]
                part = _NUMBERS[last.type] if last.position == row.position else 0
                return EventPage(events, Cursor(row.position - 1, part), has_more=True)
            events.append(event)
    return EventPage(events, max(Cursor(end), cursor), has_more=end < head)


def changes_before(conn: Connection, before: int | None, selection: EventFilter, size: int = 50) -> Page:
    """Return a page of the log's rows, newest first. With a filter, a short page need not be the last."""
    query, floor = _changes(selection), 0
    if selection.spu_id is None:
        head = log.head(conn)
        floor = Gaps.load(conn).shift(min(before or head + 1, head + 1) - 1, -WINDOW) + 1
        query = query.where(_event.position >= floor)
    page = page_of(conn, query, _event.position, before, newest_first=True, size=size)
    return Page(page.rows, floor) if page.next_after is None and floor > log.oldest(conn) else page


def events_of(row: OutboxEventDetailRow, types: Collection[EventType] | None = None) -> list[PublicEvent]:
    names = types_in(row.event_types)
    about = (row.position, row.created_at, row.merchant_code, row.display_key, row.spu_id, row.version, row.trace_id)
    return [
        PublicEvent(f"evt_{row.position}_{number}", kind, *about)
        for kind, number in _NUMBERS.items()
        if kind in names and (types is None or kind in types)
    ]


def _changes(selection: EventFilter) -> Query:
    columns = (spu.c.merchant_id, _event.spu_id, _event.trace_id)
    values = (selection.merchant_id, selection.spu_id, selection.trace_id)
    conditions = [column == value for column, value in zip(columns, values, strict=True) if value is not None]
    if selection.types is not None:
        conditions.append(log.has_any(*selection.types))
    # Joined, the small table would be hashed, and then MySQL sorts the whole window to return a page of it.
    code = select(merchant.c.code).where(merchant.c.id == spu.c.merchant_id).scalar_subquery()
    names = (spu.c.merchant_id, spu.c.display_key, spu.c.title, code.label("merchant_code"))
    query = select(outbox_event, *names).select_from(outbox_event.join(spu, spu.c.id == _event.spu_id))
    return straight_join(query.where(*conditions))  # else MySQL may start from all of a merchant's products
