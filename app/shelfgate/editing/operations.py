"""What a bulk edit does to one product."""

from collections.abc import Mapping
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any, Literal

from babel.numbers import get_currency_precision
from pydantic import Field, TypeAdapter

from shelfgate.editing.strict import stamp
from shelfgate.errors import EditCode, Problem
from shelfgate.i18n import _
from shelfgate.model.document import FulfilmentRule, Moment, Part, Product, RefundRule, Sku, Status
from shelfgate.model.money import decimal_text, price_text
from shelfgate.model.offer import has_sale_after
from shelfgate.model.patch import Patch, fields_of
from shelfgate.model.shipped import shipped

SALE_FIELDS = ("sale_price", "sale_from", "sale_until")


def rounded(amount: Decimal, currency: str | None) -> Decimal:
    """To the currency's smallest unit. What would be negative is 0, which every category's floor blocks."""
    unit = Decimal(10) ** -(get_currency_precision(currency) if currency else 2)
    return max(amount, Decimal(0)).quantize(unit, ROUND_HALF_UP)


class Reprice(Part):
    """Moves regular prices and rate plans, by a percentage or by an amount in one currency."""

    kind: Literal["price"] = "price"
    by: Decimal  # negative to lower
    currency: str | None = None  # None: `by` is a percentage

    @property
    def title(self) -> str:
        size = f"{price_text(abs(self.by), self.currency)} {self.currency}" if self.currency else _percent(abs(self.by))
        return _("Raise prices by %(size)s", size=size) if self.by > 0 else _("Lower prices by %(size)s", size=size)

    def patch(self, product: Product) -> Patch:
        patch = Patch()
        for sku in product.skus:
            if sku.price is None or self.currency not in (None, sku.currency):
                continue
            patch.set(sku.id, "price", self._moved(sku.price, sku))
            if sku.rate_plans:
                plans = zip(fields_of(sku)["rate_plans"], sku.rate_plans, strict=True)
                patch.set(sku.id, "rate_plans", [kept | {"price": self._moved(p.price, sku)} for kept, p in plans])
        return patch

    def _moved(self, price: Decimal, sku: Sku) -> str:
        return decimal_text(rounded(price + (self.by if self.currency else price * self.by / 100), sku.currency))


class SetStatus(Part):
    kind: Literal["offline", "online"]

    @property
    def title(self) -> str:
        return _("Take offline") if self.kind == "offline" else _("Put online")

    def patch(self, product: Product) -> Patch:
        patch, standing = Patch({"status": self.kind}), product.standing()
        if standing is None:
            return Patch()  # its import was undone
        # A variant that was taken offline by itself stays so, unless that would leave nothing to sell.
        if self.kind == "online" and all(sku.status == Status.OFFLINE for sku in standing.skus):
            patch.skus = {sku.id: {"status": self.kind} for sku in standing.skus}
        return patch


class Move(Part):
    kind: Literal["category"] = "category"
    code: str
    name: str

    @property
    def title(self) -> str:
        return _("Move to %(category)s", category=shipped(self.name))

    def patch(self, product: Product) -> Patch:
        return Patch({"category": self.code})


class SetRule(Part):
    kind: Literal["fulfilment", "refund"]
    rule: FulfilmentRule | RefundRule
    name: str

    @property
    def title(self) -> str:
        if self.kind == "refund":
            return _("Set the refund rule to “%(name)s”", name=shipped(self.name))
        return _("Set the fulfilment rule to “%(name)s”", name=shipped(self.name))

    def patch(self, product: Product) -> Patch:
        return Patch({f"{self.kind}_rule": self.rule.model_dump(mode="json", exclude_defaults=True)})


class RunSale(Part):
    kind: Literal["sale"] = "sale"
    percent: Decimal
    starts_at: Moment
    ends_at: Moment
    # A SKU has room for one sale. Unless it replaces them, this one spares those that end after this moment.
    spares_after: Moment | None = None

    @property
    def title(self) -> str:
        return _("Sale: %(percent)s off", percent=_percent(self.percent))

    def patch(self, product: Product) -> Patch:
        patch, window = Patch(), {"sale_from": stamp(self.starts_at), "sale_until": stamp(self.ends_at)}
        for sku in product.skus:
            if sku.price is None or self._spares(sku):
                continue
            price = rounded(sku.price * (100 - self.percent) / 100, sku.currency)
            if price < sku.price:
                patch.skus[sku.id] = {"sale_price": decimal_text(price)} | window
        return patch

    def left_out(self, product: Product) -> list[Problem]:
        spared = filter(self._spares, product.skus)
        return [EditCode.OTHER_SALE_SPARED.warning("sale_price", key=sku.label or product.key) for sku in spared]

    def _spares(self, sku: Sku) -> bool:
        return self.spares_after is not None and has_sale_after(sku, self.spares_after)


Operation = Reprice | SetStatus | Move | SetRule | RunSale
_STORED: TypeAdapter[Operation] = TypeAdapter(Annotated[Operation, Field(discriminator="kind")])


def from_json(data: Mapping[str, Any]) -> Operation:
    return _STORED.validate_python(data)


def end_sale(product: Product, began: Patch) -> Patch:
    """Clear the sale of each SKU that still has exactly the one that the patch `began` gave it."""
    patch = Patch()
    for sku in product.skus:
        if given := began.skus.get(sku.id):
            live = fields_of(sku)
            if all(live.get(name) == given.get(name) for name in SALE_FIELDS):
                patch.skus[sku.id] = dict.fromkeys(SALE_FIELDS)
    return patch


def left_on_sale(product: Product, began: Patch, ending: Patch, now: datetime) -> list[Problem]:
    """A warning for each SKU of a sale that `end_sale` has spared, and that buyers will still find reduced."""
    spared = (sku for sku in product.skus if sku.id in began.skus and sku.id not in ending.skus)
    return [
        EditCode.CHANGED_SALE_SPARED.warning("sale_price", key=sku.label or product.key)
        for sku in spared
        if has_sale_after(sku, now)
    ]


def _percent(value: Decimal) -> str:
    return f"{decimal_text(value)}%"
