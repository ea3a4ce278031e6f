"""Finds the live products that a new one may duplicate."""

import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, literal, select

from shelfgate.i18n import N_
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import merchant, sku, spu
from shelfgate.model.document import Product
from shelfgate.model.keys import fold

_MAX_SHOWN = 5
# Titles have no index. So they are compared with this many products on either side of the new one's key.
NEIGHBOURS = 10_000
_MAX_SKUS = 100
_MAX_WORDS = 12
_MIN_SIMILARITY = 0.6


class SimilarProduct(NamedTuple):
    product: Record
    reasons: list[str]  # to be translated


def similar_products(conn: Connection, merchant_id: int, new: Product) -> list[SimilarProduct]:
    """Match by barcode among all merchants, so for staff only, and by code and title among the merchant's own."""
    skus = new.skus[:_MAX_SKUS]
    # A barcode is the same with more or fewer leading zeros.
    barcodes = {variant.gtin.lstrip("0").zfill(n) for variant in skus if variant.gtin for n in (0, 8, 12, 13, 14)}
    codes = {fold(variant.code) for variant in skus if variant.code}
    matches = {
        N_("Same barcode"): _by_sku(conn, sku.c.gtin.in_(barcodes)),
        N_("Same SKU code"): _by_sku(conn, sku.c.code_key.in_(codes) & (sku.c.merchant_id == merchant_id)),
        N_("Similar title"): _by_title(conn, merchant_id, fold(new.key), fold(new.title or "")),
    }
    ids = list(dict.fromkeys(spu_id for spu_ids in matches.values() for spu_id in spu_ids))[:_MAX_SHOWN]
    columns = (spu.c.id, spu.c.title, spu.c.display_key, spu.c.images, spu.c.status)
    query = select(*columns, merchant.c.name.label("merchant_name")).join(merchant)
    rows = {row.id: row for row in fetch_in(conn, query, spu.c.id, ids)}
    return [SimilarProduct(rows[n], [reason for reason, spu_ids in matches.items() if n in spu_ids]) for n in ids]


def _by_sku(conn: Connection, condition: ColumnElement[bool]) -> list[int]:
    return list(conn.execute(select(sku.c.spu_id).where(condition).distinct().limit(_MAX_SHOWN)).scalars())


def _by_title(conn: Connection, merchant_id: int, key: str, title: str) -> list[int]:
    if not (words := _words(title)):
        return []
    titles = select(spu.c.id, spu.c.folded_title).where(spu.c.merchant_id == merchant_id).limit(NEIGHBOURS)
    similarity = {}
    for side in (
        titles.where(spu.c.product_key > key).order_by(spu.c.product_key).subquery(),
        titles.where(spu.c.product_key < key).order_by(spu.c.product_key.desc()).subquery(),
    ):
        hits = (case((side.c.folded_title.contains(word, autoescape=True), 1), else_=0) for word in words)
        shared: ColumnElement[int] = sum(hits, literal(0))
        query = select(side).where(shared * 2 >= len(words)).order_by(shared.desc()).limit(40)
        for spu_id, other in conn.execute(query):
            similarity[spu_id] = _similarity(title, other)
    similar = (spu_id for spu_id in similarity if similarity[spu_id] >= _MIN_SIMILARITY)
    return sorted(similar, key=lambda spu_id: -similarity[spu_id])[:_MAX_SHOWN]


def _words(title: str) -> list[str]:
    """A title's distinct words. Chinese and Japanese have no spaces, so there each pair of characters is a word."""
    pairs = [a + b for run in re.findall(r"[\u3040-\u9fff]+", title) for a, b in pairwise(run)]
    return list(dict.fromkeys([*re.findall(r"[^\W\u3040-\u9fff]{2,}", title), *pairs]))[:_MAX_WORDS]


def _similarity(title: str, other: str) -> float:
    """How similar two titles are, from 0 to 1, whatever the order of their words."""
    spellings = ((title, other), (" ".join(sorted(title.split())), " ".join(sorted(other.split()))))
    return max(SequenceMatcher(None, a[:200], b[:200]).ratio() for a, b in spellings)
