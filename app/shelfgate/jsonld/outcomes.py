"""Rendering a batch of products, and recording how each fared."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate import catalog, deadletters, inventory
from shelfgate.catalog import Live
from shelfgate.db import Database, chunks, deflate, fetch_in, upsert_many
from shelfgate.db.tables import jsonld_product
from shelfgate.deadletters import ErrorType, Letter, Resend, Stage
from shelfgate.errors import MarkupCode, Problem
from shelfgate.jsonld.mapping import Recipe
from shelfgate.jsonld.rendering import Rendered, render_all
from shelfgate.model.document import Product

_AT_A_TIME = 250


class Outcome(NamedTuple):
    spu_id: int
    version: int
    merchant_id: int
    key: str
    category: str
    stock_mark: int  # changes when stock does in a way that documents show
    rendered: Rendered
    stored: list[bytes]  # its artifacts' bodies, deflated before any lock is taken


def available(conn: Connection, products: Iterable[Product]) -> dict[int, int]:
    stock = inventory.balances(conn, [sku.id for product in products for sku in product.skus])
    return {sku_id: balance.available for sku_id, balance in stock.items()}


def render_products(db: Database, spu_ids: Iterable[int], recipe: Recipe, now: datetime) -> Iterator[Outcome]:
    for some in chunks(sorted(set(spu_ids)), _AT_A_TIME):
        with db.read() as conn:
            lives = list(catalog.by_id(conn, some).values())
            balances = inventory.balances(conn, [sku.id for live in lives for sku in live.product.skus])
        stock = {sku_id: balance.available for sku_id, balance in balances.items()}
        ends = {sku_id: balance.runs_out_at for sku_id, balance in balances.items() if balance.runs_out_at}
        results = render_all(lives, stock, recipe, now)
        bodies = [[deflate.MARKUP.pack(artifact.body) for artifact in one.artifacts] for one in results]
        for live, rendered, stored in zip(lives, results, bodies, strict=True):
            # Stock by date runs out by the clock, when its last open date has passed.
            if ends and (moments := [ends[sku.id] for sku in live.product.skus if sku.id in ends]):
                rendered.next_change_at = min(*moments, rendered.next_change_at or moments[0])
            names = (live.id, live.version, live.merchant_id, live.product.key, live.product.category)
            yield Outcome(*names, _stock_mark(live, stock), rendered, stored)


def record(conn: Connection, outcomes: Sequence[Outcome], now: datetime) -> set[int]:
    """Open and close dead letters as problems come and go. Returns the products whose own data had not changed."""
    spu_ids = [outcome.spu_id for outcome in outcomes]
    before = {row.spu_id: row for row in fetch_in(conn, select(jsonld_product), jsonld_product.c.spu_id, spu_ids)}
    rows, letters, settled, unsettled, as_before = [], [], [], [], set()
    for outcome in outcomes:
        spu_id, rendered = outcome.spu_id, outcome.rendered
        problem, old = rendered.problem, before.get(spu_id)
        row = {
            "spu_id": spu_id,
            "version": outcome.version,
            "stock_mark": outcome.stock_mark,
            "sku_count": sum([len(artifact.listings) for artifact in rendered.artifacts]),
            "problem": problem.to_json() if problem else None,
            "next_change_at": rendered.next_change_at,
        }
        if old is None or tuple(row.values()) != tuple(old):
            rows.append(row)
        is_due = old is not None and old.next_change_at is not None and old.next_change_at <= now
        if old and (old.version, old.stock_mark) == (outcome.version, outcome.stock_mark) and not is_due:
            as_before.add(spu_id)
        if row["problem"] != (old.problem if old else None):
            settled += [spu_id] if old and old.problem else []
            letters += [_letter(outcome, problem)] if problem and not problem.is_warning else []
        elif problem and is_due and not problem.is_warning:
            unsettled.append(spu_id)
    upsert_many(conn, jsonld_product, rows)
    deadletters.resolve_for_products(conn, Stage.JSONLD, settled)
    deadletters.still_failing(conn, Stage.JSONLD, unsettled)
    deadletters.post(conn, letters)
    return as_before


def _stock_mark(live: Live, stock: Mapping[int, int]) -> int:
    return zlib.crc32(bytes([stock[sku.id] > 0 if sku.id in stock else 2 for sku in live.product.skus]))


def _letter(outcome: Outcome, problem: Problem) -> Letter:
    kind = ErrorType.RETRYABLE if problem.code is MarkupCode.MARKUP_NOT_RENDERED else ErrorType.NON_RETRYABLE
    where = (outcome.key, outcome.merchant_id, None, None, outcome.spu_id, outcome.category)
    return Letter(Stage.JSONLD, kind, problem, *where, resend=Resend.JSONLD)
