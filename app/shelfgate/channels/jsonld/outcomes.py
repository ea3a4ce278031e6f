"""Rendering a batch of products, and recording how each fared."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from shelfgate import catalog
from shelfgate import stock as inventory
from shelfgate.channels.jsonld.mapping import RenderConfig
from shelfgate.channels.jsonld.renderer import Rendered, render_all
from shelfgate.errors import MarkupCode, Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.db import Database, chunks, deflate, fetch_in, upsert_many
from shelfgate.infra.db.tables import jsonld_product
from shelfgate.infra.db.tables import sku as sku_table
from shelfgate.infra.dead_letters import ErrorStage, ErrorType, NewDeadLetter, Resend
from shelfgate.model.document import Product

SLICE_PRODUCTS = 1000
SLICE_SKUS = 3000
_AT_A_TIME = 250


class Outcome(NamedTuple):
    spu_id: int
    version: int
    merchant_id: int
    key: str
    category: str
    rendered: Rendered
    stored: list[bytes]  # its artifacts' bodies, deflated before any lock is taken


def available(conn: Connection, products: Iterable[Product]) -> dict[int, int]:
    stock = inventory.balances(conn, [sku.id for product in products for sku in product.skus])
    return {sku_id: balance.available for sku_id, balance in stock.items()}


def affordable(conn: Connection, spu_ids: Sequence[int]) -> Sequence[int]:
    """As many products from the front as fit into a slice, and at least one."""
    counted = select(sku_table.c.spu_id, func.count()).group_by(sku_table.c.spu_id)
    sizes = {row[0]: row[1] for row in fetch_in(conn, counted, sku_table.c.spu_id, spu_ids)}
    total = 0
    for taken, spu_id in enumerate(spu_ids):
        total += sizes.pop(spu_id, 0)
        if total > SLICE_SKUS and taken:
            return spu_ids[:taken]
    return spu_ids


def slice_after(conn: Connection, spu_id: ColumnElement[int], cursor: int) -> tuple[Sequence[int], int | None]:
    """The next slice of a column of product ids, and the cursor after it, which is None at the end."""
    found = conn.scalars(select(spu_id).where(spu_id > cursor).order_by(spu_id).limit(SLICE_PRODUCTS)).all()
    taken = affordable(conn, found)
    return taken, None if len(taken) == len(found) < SLICE_PRODUCTS else taken[-1]


def render_products(db: Database, spu_ids: Iterable[int], recipe: RenderConfig, now: datetime) -> Iterator[Outcome]:
    for some in chunks(sorted(set(spu_ids)), _AT_A_TIME):
        with db.read() as conn:
            published = list(catalog.by_id(conn, some).values())
            balances = inventory.balances(conn, [sku.id for live in published for sku in live.product.skus])
        stock = {sku_id: balance.available for sku_id, balance in balances.items()}
        ends = {sku_id: balance.runs_out_at for sku_id, balance in balances.items() if balance.runs_out_at}
        results = render_all(published, stock, recipe, now)
        bodies = [[deflate.MARKUP.pack(artifact.body) for artifact in one.artifacts] for one in results]
        for live, rendered, stored in zip(published, results, bodies, strict=True):
            # Stock by date runs out by the clock, when its last open date has passed.
            if ends and (moments := [ends[sku.id] for sku in live.product.skus if sku.id in ends]):
                rendered.next_change_at = min(*moments, rendered.next_change_at or moments[0])
            names = (live.id, live.version, live.merchant_id, live.product.key, live.product.category)
            yield Outcome(*names, rendered, stored)


def record(conn: Connection, outcomes: Sequence[Outcome], now: datetime) -> None:
    """Open and close dead letters as problems come and go."""
    spu_ids = [outcome.spu_id for outcome in outcomes]
    before = {row.spu_id: row for row in fetch_in(conn, select(jsonld_product), jsonld_product.c.spu_id, spu_ids)}
    rows, letters, settled, unsettled, lasting = [], [], [], [], []
    for outcome in outcomes:
        spu_id, rendered = outcome.spu_id, outcome.rendered
        problem, old = rendered.problem, before.get(spu_id)
        row = {
            "spu_id": spu_id,
            "version": outcome.version,
            "sku_count": sum([len(artifact.listings) for artifact in rendered.artifacts]),
            "problem": problem.to_json() if problem else None,
            "next_change_at": rendered.next_change_at,
        }
        if old is None or tuple(row.values()) != tuple(old):
            rows.append(row)
        is_due = old is not None and old.next_change_at is not None and old.next_change_at <= now
        if row["problem"] != (old.problem if old else None):
            settled += [spu_id] if old and old.problem else []
            letters += [_letter(outcome, problem)] if problem and not problem.is_warning else []
        elif problem and not problem.is_warning:
            lasting.append(spu_id)
            unsettled += [spu_id] if is_due else []
    upsert_many(conn, jsonld_product, rows)
    dead_letters.resolve_for_products(conn, ErrorStage.JSONLD, settled)
    dead_letters.still_failing(conn, ErrorStage.JSONLD, unsettled)
    dead_letters.reopen_for_products(conn, ErrorStage.JSONLD, lasting)
    dead_letters.post(conn, letters)


def _letter(outcome: Outcome, problem: Problem) -> NewDeadLetter:
    kind = ErrorType.RETRYABLE if problem.code is MarkupCode.MARKUP_NOT_RENDERED else ErrorType.NON_RETRYABLE
    where = (outcome.key, outcome.merchant_id, None, None, outcome.spu_id, outcome.category)
    return NewDeadLetter(ErrorStage.JSONLD, kind, problem, *where, resend=Resend.JSONLD)
