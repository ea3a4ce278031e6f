"""A product's terms, as the live tables give them and as the index holds them."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, and_, exists, select

from shelfgate.channels.search.words import QueryTerm, category_term, merchant_term, terms_of
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import search_document, sku, spu

Documents = dict[int, set[str]]  # by product id

_PRODUCTS = select(spu.c.id, spu.c.merchant_id, spu.c.category_code, spu.c.title, spu.c.brand, spu.c.display_key)
_SKUS = select(sku.c.spu_id, sku.c.code, sku.c.mpn, sku.c.options)


def live_terms(conn: Connection, spu_ids: Collection[int]) -> Documents:
    """Return the products' terms from the live tables. No term depends on price, stock or status."""
    codes: dict[int, list[str | None]] = defaultdict(list)
    for spu_id, code, mpn, options in fetch_in(conn, _SKUS, sku.c.spu_id, spu_ids):
        codes[spu_id] += [code, mpn, *(value for _name, value in options or ())]
    return {
        spu_id: terms_of((title, brand), (key, *codes[spu_id])) | {merchant_term(merchant_id), category_term(category)}
        for spu_id, merchant_id, category, title, brand, key in fetch_in(conn, _PRODUCTS, spu.c.id, spu_ids)
    }


def indexed_terms(conn: Connection, spu_ids: Iterable[int]) -> Documents:
    rows = fetch_in(conn, select(search_document), search_document.c.spu_id, spu_ids)
    return {spu_id: set(terms.split()) for spu_id, terms in rows}


def row_of(spu_id: int, terms: Iterable[str]) -> dict[str, object]:
    return {"spu_id": spu_id, "terms": f" {' '.join(sorted(terms))} "}


def having(query_terms: Iterable[QueryTerm]) -> ColumnElement[bool]:
    """Match the products that have all the terms, row by row. It is for terms too common for a list of ids."""
    patterns = (f" {term.text}" if term.is_prefix else f" {term.text} " for term in query_terms)
    tests = (search_document.c.terms.contains(pattern, autoescape=True) for pattern in patterns)
    return exists().where(search_document.c.spu_id == spu.c.id, and_(*tests))
