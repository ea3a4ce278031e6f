"""Keeps a product offline until its stock is first counted. Neither the hold nor its end makes a version."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.catalog import projection
from shelfgate.catalog.outbox.events import STOCK_EVENTS, Event, EventType
from shelfgate.catalog.queries import PublishedProduct
from shelfgate.catalog.sellable import must_count, stock_reasons
from shelfgate.errors import Problem, StockCode
from shelfgate.infra.db import TaskRow, fetch_in, upsert_many
from shelfgate.infra.db.tables import spu
from shelfgate.model.document import StockKind
from shelfgate.model.template import CategoryTemplate

_EVENTS = STOCK_EVENTS | {EventType.SELLABLE_RULE, EventType.MARKETING, EventType.SEARCH}


class HoldChanges(NamedTuple):
    events: list[Event]
    held: dict[int, list[Problem]]  # by product id, for those that are held from now on


def is_held(live: PublishedProduct) -> bool:
    return any(reason.code is StockCode.STOCK_NEVER_INITIALISED for reason in live.unsellable)


def update_holds(
    conn: Connection, published: Iterable[PublishedProduct], templates: Mapping[str, CategoryTemplate], task: TaskRow
) -> HoldChanges:
    """Hold or release locked products, once their versions and their stock are written."""
    concerned = [
        (live, template)
        for live in published
        if (template := templates[live.product.category])
        and (is_held(live) or any(must_count(sku, template) for sku in live.product.skus))
    ]
    if not concerned:
        return HoldChanges([], {})
    counted = stock.balances(conn, (sku.id for live, _ in concerned for sku in live.product.skus))
    changed = {}
    held: dict[int, list[Problem]] = {}
    empty: dict[int, StockKind] = {}
    for live, template in concerned:
        reasons = stock_reasons(live.product, template, counted)
        if not reasons:
            uncounted = (sku for sku in live.product.skus if sku.id not in counted and not sku.archived)
            empty |= {sku.id: sku.stock_kind for sku in uncounted if must_count(sku, template)}
        if bool(reasons) != is_held(live):
            others = (reason for reason in live.unsellable if reason.code is not StockCode.STOCK_NEVER_INITIALISED)
            changed[live.id] = replace(live, unsellable=(*others, *reasons))
            held |= {live.id: reasons} if reasons else {}
    # A variant without stock must not read as unlimited once its siblings have put the product online.
    stock.open_empty(conn, empty, task.id)
    stored = fetch_in(conn, select(spu), spu.c.id, changed)
    upsert_many(conn, spu, [row._asdict() | next(projection.product_rows(changed[row.id]))[1] for row in stored])
    return HoldChanges([Event(live.id, live.version, _EVENTS, task.trace_id) for live in changed.values()], held)
