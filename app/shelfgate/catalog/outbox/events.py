"""Which events a change of a product raises."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from shelfgate.model.patch import OFFER_FIELDS, field_kind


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
    return _as_bits(frozenset(types))


@lru_cache(maxsize=256)
def _as_bits(types: frozenset[EventType]) -> int:
    return sum(_BITS[kind] for kind in types)


def types_in(bits: int) -> list[EventType]:
    return [kind for kind, bit in _BITS.items() if bits & bit]


class Event(NamedTuple):
    spu_id: int
    version: int
    types: frozenset[EventType]
    trace_id: str


_BY_FIELD = {
    **dict.fromkeys((*OFFER_FIELDS, "sales"), (EventType.OFFER, EventType.MARKETING)),
    "rate_plans": (EventType.RATE_PLAN,),
    "status": (EventType.SELLABLE_RULE, EventType.MARKETING),
    "sellable_rule": (EventType.SELLABLE_RULE,),
    "category": (EventType.CONTENT, EventType.MARKETING),
    "fulfilment_rule": (EventType.FULFILMENT_RULE,),
    "input_schema": (EventType.FULFILMENT_RULE,),
    "refund_rule": (EventType.REFUND_RULE,),
    "availability": (EventType.STOCK,),
    "stock_kind": (EventType.STOCK,),
}
STOCK_EVENTS = frozenset({EventType.STOCK, EventType.CACHE})


def stock_events(*, turned: bool) -> frozenset[EventType]:
    """Marketing hears only that something has run out or come back, not of every sale."""
    return STOCK_EVENTS | {EventType.MARKETING} if turned else STOCK_EVENTS


@lru_cache(maxsize=256)
def publish_events(changed_fields: frozenset[str]) -> frozenset[EventType]:
    by_field = (kind for name in changed_fields for kind in _BY_FIELD.get(field_kind(name), (EventType.CONTENT,)))
    return frozenset({EventType.PUBLISHED, EventType.SEARCH, EventType.CACHE, *by_field})
