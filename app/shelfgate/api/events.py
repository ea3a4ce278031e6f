"""The route that reads the event log, for systems that poll instead of taking webhooks."""

from datetime import datetime

from pydantic import Field

from shelfgate.api.access import actor, find_merchant, site
from shelfgate.api.base_models import Id, JsonResponse, MerchantFilter, Parameters, one_of
from shelfgate.api.spec import Routes
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import EventType, log
from shelfgate.infra.accounts import Permission

routes = Routes("Events", "What changed, in the order in which it was committed. Webhooks deliver the same events.")


class Event(JsonResponse):
    id: str = Field(description="The same wherever and however often it is delivered.")
    type: str = Field(description=one_of(EventType))
    position: int = Field(description="Its place in the log. The events of one change share it.")
    timestamp: datetime
    merchant: str
    product: str = Field(description="The product's key.")
    product_id: int
    version: int
    trace_id: str


class EventList(JsonResponse):
    data: list[Event]
    next_cursor: str = Field(description="Keep it, and send it as `cursor` the next time, also after an empty page.")
    has_more: bool = Field(description="If true, ask again at once. A short page need not be the last.")


class EventQuery(Parameters):
    cursor: str = Field(
        "",
        max_length=50,
        description="An earlier `next_cursor`, an event's `position`, or `now`. Default: the log's beginning.",
    )
    limit: int = Field(100, ge=1, le=1000, description="The most that a page holds.")
    type: list[EventType] = Field(default_factory=list, description="Only these types.")
    merchant: MerchantFilter = None
    product_id: Id | None = None


@routes.get("/events", Permission.VIEW, prunable=True)
def list_events(query: EventQuery) -> EventList:
    """Read the events after a cursor, oldest first."""
    merchant_id = find_merchant(query.merchant).id if query.merchant or not actor().is_staff else None
    selection = outbox.EventFilter(query.type or None, merchant_id, query.product_id)
    with site().db.read() as conn:
        cursor = outbox.Cursor(outbox.head(conn)) if query.cursor == "now" else outbox.Cursor.parse(query.cursor)
        page = outbox.events_after(conn, cursor, query.limit, selection)
        if query.cursor:  # after the read, since pruning may overtake it
            log.refuse_if_pruned(conn, cursor.position + 1)
    events = [Event.from_row(event) for event in page.events]
    return EventList(data=events, next_cursor=str(page.cursor), has_more=page.has_more)
