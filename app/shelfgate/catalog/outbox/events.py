"""Which events a change of a product raises."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from shelfgate.model import paths
from shelfgate.model.declaration import Topic
from shelfgate.model.fields import FIELDS


class EventType(StrEnum):
    """A type's place in this list is part of its events' ids and its bit in the log, so new ones go at the end."""

    PUBLISHED = "ProductPublished"
    CONTENT = "ProductContentChanged"
    OFFER = "OfferChanged"
    RATE_PLAN = "RatePlanChanged"
    SELLABLE_RULE = "SellableRuleChanged"
    FULFILMENT_RULE = "FulfillmentRuleChanged"
    REFUND_RULE = "RefundRuleChanged"
    SEARCH = "SearchIndexRefreshRequired"
    CACHE = "ProductCacheInvalidationRequired"
    STOCK = "StockChanged"
    MARKETING = "MarketingEligibilityChanged"


_BITS = {kind: 1 << place for place, kind in enumerate(EventType)}


def as_bits(types: Iterable[EventType]) -> int:
    return sum(_BITS[kind] for kind in set(types))


def types_in(bits: int) -> list[EventType]:
    return [kind for kind, bit in _BITS.items() if bits & bit]


class Event(NamedTuple):
    spu_id: int
    version: int
    types: frozenset[EventType]
    trace_id: str


_BY_TOPIC = {
    Topic.CONTENT: (EventType.CONTENT,),
    Topic.OFFER: (EventType.OFFER, EventType.MARKETING),
    Topic.RATE_PLAN: (EventType.RATE_PLAN,),
    Topic.STATUS: (EventType.SELLABLE_RULE, EventType.MARKETING),
    Topic.CATEGORY: (EventType.CONTENT, EventType.MARKETING),
    Topic.SELLABLE_RULE: (EventType.SELLABLE_RULE,),
    Topic.FULFILMENT_RULE: (EventType.FULFILMENT_RULE,),
    Topic.REFUND_RULE: (EventType.REFUND_RULE,),
    Topic.STOCK: (EventType.STOCK,),
}
_BY_FIELD = {name: _BY_TOPIC[field.root.topic] for name, field in FIELDS.items()}
_OF_EVERY_VERSION = frozenset({EventType.PUBLISHED, EventType.SEARCH, EventType.CACHE})
STOCK_EVENTS = frozenset({EventType.STOCK, EventType.CACHE})


def stock_events(*, availability_changed: bool) -> frozenset[EventType]:
    """Marketing hears only that something has run out or come back, not of every sale."""
    return STOCK_EVENTS | {EventType.MARKETING} if availability_changed else STOCK_EVENTS


def publish_events(changed_paths: Iterable[str]) -> frozenset[EventType]:
    return _OF_EVERY_VERSION.union(*(_BY_FIELD[paths.first(path)] for path in changed_paths))
