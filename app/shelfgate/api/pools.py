"""Routes for the code pools that must be confirmed after a restore."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from shelfgate.api.access import actor, find_merchant, site
from shelfgate.api.base_models import JsonRequest, JsonResponse, MerchantCode, MerchantFilter, Parameters
from shelfgate.api.spec import Routes
from shelfgate.api.stock import SkuName
from shelfgate.infra.accounts import Permission
from shelfgate.infra.db import Record
from shelfgate.infra.db.tables import sku
from shelfgate.pipeline.stock import commands
from shelfgate.sources.stock import pool_confirmation
from shelfgate.stock import pool_holds

routes = Routes(
    "Pools after a restore",
    "After a restore, a pool refuses `lock` and `consume` with `POOL_UNCONFIRMED`. Strike the codes that were handed "
    "out since the backup, and then confirm it.",
)


class Pool(JsonResponse):
    merchant: str
    sku: str | None
    sku_id: int
    unused: int
    locked: int
    backup_made_at: datetime = Field(description="The pool knows of no code that was handed out after this.")


class Pools(JsonResponse):
    data: list[Pool]


class PoolQuery(Parameters):
    merchant: MerchantFilter = None


class HandedOutCodes(JsonRequest):
    merchant: MerchantCode = None
    codes: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]] = Field(
        min_length=1, max_length=100_000
    )


class StrikeResult(JsonResponse):
    struck: int = Field(description="They were unused in a pool.")
    already_used: int = Field(description="They were handed out, withdrawn or struck before.")
    unknown: int = Field(description="They are in no pool, and cannot be added to one from now on.")
    unlocked: int = Field(description="Locks that were released, because their pool has no code left for them.")


class ChosenPools(JsonRequest):
    merchant: MerchantCode = None
    skus: list[SkuName] = Field(min_length=1, max_length=1000)


@routes.get("/stock/pools/waiting", Permission.VIEW)
def list_waiting_pools(query: PoolQuery) -> Pools:
    """List the pools that wait to be confirmed."""
    conditions = [sku.c.merchant_id == find_merchant(query.merchant).id] if query.merchant else []
    with site().db.read() as conn:
        return _pool_list(pool_holds.listing(conn, actor().sees(sku.c.merchant_id), *conditions))


@routes.post("/stock/codes/strike", Permission.SUBMIT)
def strike_codes(json: HandedOutCodes) -> StrikeResult:
    """Strike codes that were handed out since the backup.

    They leave all the merchant's pools for good. A repeat changes nothing.
    """
    owner = find_merchant(json.merchant)
    return StrikeResult.from_row(pool_confirmation.strike(site(), actor(), owner.id, json.codes))


@routes.post("/stock/pools/confirm", Permission.SUBMIT)
def confirm_pools(json: ChosenPools) -> Pools:
    """Confirm pools, so that they hand out codes again.

    The answer lists those that were waiting.
    """
    owner = find_merchant(json.merchant)
    finder = site().db.fetch(commands.SkuFinder.load, owner.id, json.skus)
    sku_ids = {finder.named(name).id for name in json.skus}
    return _pool_list(pool_confirmation.confirm(site(), actor(), owner.id, sku_ids))


def _pool_list(rows: Sequence[Record]) -> Pools:
    return Pools(data=[Pool.from_row(row, sku=row.code) for row in rows])
