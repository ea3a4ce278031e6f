"""Product heat, from whatever system knows sales and views."""

from typing import Any

from flask import Blueprint
from pydantic import BaseModel, ConfigDict, Field

from shelfgate.accounts import Permission
from shelfgate.api.access import actor, merchant_named, needs, site
from shelfgate.api.problems import body_as
from shelfgate.supply.heat import HOTTEST, Entry, set_heat

views = Blueprint("heat", __name__)


class HeatItem(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    product: str = Field("", description="The product's key.")
    sku: str = Field("", description="Or else the code of one of its SKUs.")
    heat: float = Field(ge=0, le=HOTTEST)


class HeatUpdate(BaseModel):
    model_config = ConfigDict(extra="forbid")

    merchant: str = Field(max_length=64)
    items: list[HeatItem] = Field(max_length=10_000)


@views.post("/heat")
@needs(Permission.OPERATE)
def update() -> dict[str, Any]:
    body = body_as(HeatUpdate)
    entries = (Entry(index, item.product, item.sku, str(item.heat)) for index, item in enumerate(body.items))
    report = set_heat(site(), actor(), merchant_named(body.merchant), entries)
    errors = [{"index": index, "code": found.code.name, "detail": found.message} for index, found in report.problems]
    return {"updated": report.updated, "failed": report.failed, "errors": errors}
