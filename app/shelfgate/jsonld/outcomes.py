"""Rendering a batch of products, and recording how each fared."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from shelfgate import catalog, deadletters, inventory
from shelfgate.catalog import Live
from shelfgate.db import fetch_in, upsert_many
from shelfgate.db.tables import jsonld_product
from shelfgate.deadletters import ErrorType, Letter, Stage
from shelfgate.errors import Problem
from shelfgate.jsonld.mapping import Recipe
from shelfgate.jsonld.rendering import Rendered, render


@dataclass(frozen=True)
class Batch:
    lives: dict[int, Live]
    available: dict[int, int]

    @classmethod
    def read(cls, conn: Connection, spu_ids: Iterable[int]) -> "Batch":
        lives = catalog.by_id(conn, spu_ids)
        stock = inventory.balances(conn, (sku.id for live in lives.values() for sku in live.product.skus))
        return cls(lives, {sku_id: balance.available for sku_id, balance in stock.items()})

    def render(self, recipe: Recipe, now: datetime) -> dict[int, tuple[Live, Rendered]]:
        return {spu_id: (live, render(live, self.available, recipe, now)) for spu_id, live in self.lives.items()}

    def stock_mark(self, live: Live) -> int:
        """It changes when stock does in a way that documents show."""
        stocked = self.available
        return zlib.crc32(bytes([stocked[sku.id] > 0 if sku.id in stocked else 2 for sku in live.product.skus]))


def record(conn: Connection, batch: Batch, outcomes: Mapping[int, tuple[Live, Rendered]], now: datetime) -> set[int]:
    """Open and close dead letters as problems come and go. Returns the products whose own data had not changed."""
    before = {row.spu_id: row for row in fetch_in(conn, select(jsonld_product), jsonld_product.c.spu_id, outcomes)}
    rows, letters, settled, as_before = [], [], [], set()
    for spu_id, (live, rendered) in outcomes.items():
        problem, old, mark = rendered.problem, before.get(spu_id), batch.stock_mark(live)
        row = {
            "spu_id": spu_id,
            "version": live.version,
            "stock_mark": mark,
            "sku_count": sum([len(artifact.items) for artifact in rendered.artifacts]),
            "problem": problem.to_json() if problem else None,
            "next_change_at": rendered.next_change_at,
        }
        if old is None or tuple(row.values()) != tuple(old):
            rows.append(row)
        is_due = old is not None and old.next_change_at is not None and old.next_change_at <= now
        if old and (old.version, old.stock_mark) == (live.version, mark) and not is_due:
            as_before.add(spu_id)
        if row["problem"] != (old.problem if old else None):
            settled += [spu_id] if old and old.problem else []
            letters += [_letter(live, problem)] if problem and not problem.is_warning else []
    upsert_many(conn, jsonld_product, rows)
    deadletters.resolve_for_products(conn, Stage.JSONLD, settled)
    deadletters.post(conn, letters)
    return as_before


def _letter(live: Live, problem: Problem) -> Letter:
    about = {"merchant_id": live.merchant_id, "spu_id": live.id}
    key, category = live.product.key, live.product.category
    return Letter(Stage.JSONLD, ErrorType.NON_RETRYABLE, problem, key, category_code=category, **about)
