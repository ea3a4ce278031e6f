"""The product list and its filters."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from shelfgate.db import Page, Query, Record, fetch_in, page_of
from shelfgate.db.tables import merchant, offer, sku, spu
from shelfgate.model.keys import fold

_MAX_WORDS = 8
_GTIN_LENGTHS = (8, 12, 13, 14)


@dataclass(frozen=True)
class Filters:
    q: str = ""
    merchant_id: int | None = None
    status: str = ""
    category: str = ""


def selection(filters: Filters) -> Query:
    """The ids of the products that pass the filters. The caller adds whose products may be seen."""
    query: Query = select(spu.c.id)
    if filters.merchant_id is not None:
        query = query.where(spu.c.merchant_id == filters.merchant_id)
    if filters.status:
        query = query.where(spu.c.status == filters.status)
    if filters.category:
        query = query.where(spu.c.category_code == filters.category)
    return query.where(_matches(filters.q.strip()[:255])) if filters.q.strip() else query


def listing(
    conn: Connection, filters: Filters, visible: ColumnElement[bool], after: int | None
) -> tuple[Page, dict[int, Record]]:
    """A page of products, newest first, and a summary of the SKUs of each."""
    shown = ("display_key", "title", "brand", "images", "status", "version", "updated_at", "category_code")
    query = (
        selection(filters)
        .add_columns(*(spu.c[name] for name in shown), merchant.c.name.label("merchant_name"))
        .join(merchant)
        .where(visible)
    )
    page = page_of(conn, query, spu.c.id, after, newest_first=True)
    summary = (
        select(
            sku.c.spu_id,
            func.count().label("skus"),
            func.min(sku.c.code).label("code"),
            func.min(offer.c.price).label("lowest"),
            func.max(offer.c.price).label("highest"),
            func.min(offer.c.currency).label("currency"),
        )
        .join(offer)
        .group_by(sku.c.spu_id)
    )
    return page, {row.spu_id: row for row in fetch_in(conn, summary, sku.c.spu_id, (row.id for row in page.rows))}


def _matches(text: str) -> ColumnElement[bool]:
    key = fold(text)
    by_sku = [sku.c.code_key == key, sku.c.gtin == text]
    if text.isascii() and text.isdigit() and len(text) <= max(_GTIN_LENGTHS):
        # A barcode is the same with more or fewer leading zeros.
        by_sku += [sku.c.gtin.in_([text.lstrip("0").zfill(n) for n in _GTIN_LENGTHS]), sku.c.id == int(text)]
    in_title = and_(*(spu.c.folded_title.contains(word, autoescape=True) for word in key.split()[:_MAX_WORDS]))
    return or_(spu.c.product_key == key, in_title, spu.c.id.in_(select(sku.c.spu_id).where(or_(*by_sku))))
