"""The route that sets product heat, a measure of sales or views that raises a change's risk score."""

from pydantic import Field

from shelfgate.api.access import actor, find_merchant, site
from shelfgate.api.base_models import Finding, JsonRequest, JsonResponse
from shelfgate.api.spec import Routes
from shelfgate.infra.accounts import Permission
from shelfgate.pipeline import heat

routes = Routes("Heat", "How much each product sells or is looked at. A change to a hot product scores as riskier.")


class HeatItem(JsonRequest):
    product: str = Field("", max_length=255, description="The product's key.")
    sku: str = Field("", max_length=255, description="Or else the code of one of its SKUs.")
    heat: float = Field(ge=0, le=heat.HOTTEST)


class HeatUpdate(JsonRequest):
    merchant: str = Field(max_length=64, description="The merchant's code.")
    items: list[HeatItem] = Field(max_length=10_000, fail_fast=True)


class HeatError(Finding):
    index: int = Field(description="The item's place in the request, from 0.")


class HeatReport(JsonResponse):
    updated: int = Field(description="Products.")
    failed: int = Field(description="Items.")
    errors: list[HeatError] = Field(description=f"Of the first {heat.MAX_PROBLEMS:,} items that failed.")


@routes.post("/heat", Permission.OPERATE)
def set_heat(json: HeatUpdate) -> HeatReport:
    """Set the heat of products.

    A bad item fails alone.
    """
    entries = (heat.HeatEntry(index, item.product, item.sku, str(item.heat)) for index, item in enumerate(json.items))
    report = heat.set_heat(site(), actor(), find_merchant(json.merchant), entries)
    errors = [HeatError.of(problem, index=index) for index, problem in report.problems]
    return HeatReport.from_row(report, errors=errors)
