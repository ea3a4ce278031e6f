"""The whole state of a product: what patches apply to, snapshots keep and JSON-LD is made from."""

import marshal
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from shelfgate.model.money import Money

# Stored beside each snapshot. Snapshots leave out values that equal their default, so changing a default
# below, like renaming a field, needs a new format number and a conversion.
FORMAT = 1
MAX_VARIANTS = 2048


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC)


Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]
# A category's own field. Decimals and dates are text, spelled by `decimal_text` and `isoformat`.
Attribute = bool | int | str


class Status(StrEnum):
    ONLINE = "online"
    OFFLINE = "offline"
    PREORDER = "preorder"


def combined(product: Status, sku: Status) -> Status:
    """A SKU is no more on sale than its product."""
    return next((s for s in (Status.OFFLINE, Status.PREORDER) if s in (product, sku)), Status.ONLINE)


class Availability(StrEnum):
    """How a SKU's stock turns into what a buyer is told. See `offer.availability`."""

    # These hold when stock is not counted, or is not positive.
    IN_STOCK = "in_stock"
    OUT_OF_STOCK = "out_of_stock"
    BACKORDER = "backorder"
    # Out of stock, whatever the count.
    WITHHELD = "withheld"
    # Unknown until stock is counted. A count that is not positive then means out of stock, or on back order.
    BY_COUNT = "by_count"
    COUNT_BACKORDER = "count_backorder"


class StockKind(StrEnum):
    """How a SKU's stock is kept. Whether it is counted at all is the ledger's knowledge."""

    QUANTITY = "quantity"
    PER_STORE = "per_store"
    PER_DATE = "per_date"
    CODE_POOL = "code_pool"


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Resource(Part):
    """The place that a product sells access to, such as a hotel or a store."""

    kind: str
    name: str
    city_code: str | None = None
    address: str | None = None
    latitude: str | None = None
    longitude: str | None = None


class RatePlan(Part):
    name: str
    price: Money
    breakfast: bool = False
    refundable: bool = False
    min_nights: int = 1


class Sale(Part):
    """A price from `starts_at` to just before `ends_at`. Without a start it runs at once, without an end for good."""

    price: Money
    starts_at: Moment | None = None
    ends_at: Moment | None = None
    task_id: int | None = None  # of the bulk edit that made it, until someone alters it

    def is_over(self, moment: datetime) -> bool:
        return self.ends_at is not None and self.ends_at <= moment

    def runs_at(self, moment: datetime) -> bool:
        return (self.starts_at is None or self.starts_at <= moment) and not self.is_over(moment)

    def overlaps(self, other: "Sale", now: datetime) -> bool:
        """Whether both would run at some moment from `now` on."""
        first = max(now, self.starts_at or now, other.starts_at or now)
        return not (self.is_over(first) or other.is_over(first))

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class SellableRule(Part):
    countries: tuple[str, ...] = ()
    min_quantity: int | None = None
    max_quantity: int | None = None


class FulfilmentRule(Part):
    """A copy of a fulfilment template, so that a snapshot stands on its own."""

    code: str
    method: Literal["shipping", "pickup", "code", "top_up", "booking"]
    countries: tuple[str, ...] = ()
    fee: Money | None = None
    currency: str | None = None
    handling_days: tuple[int, int] | None = None
    transit_days: tuple[int, int] | None = None


class RefundRule(Part):
    """A copy of a refund template, so that a snapshot stands on its own."""

    code: str
    policy: Literal["none", "window", "unlimited"]
    countries: tuple[str, ...] = ()
    days: int | None = None
    free_returns: bool | None = None


class InputField(Part):
    """Something a buyer must type when ordering, such as the number to top up."""

    name: str
    label: str
    kind: Literal["text", "phone", "email", "number"] = "text"
    required: bool = True


class Dumped(Part):
    """Remembers its own fields as JSON values, since a change asks for them many times and dumping is slow."""

    __slots__ = ("_dump",)  # a slot, unlike an attribute, is neither compared nor carried into a changed copy

    def own_json(self) -> dict[str, Any]:
        """A new copy each time, without the values at their default and without a product's SKUs."""
        try:
            kept = object.__getattribute__(self, "_dump")
        except AttributeError:
            kept = self.model_dump(mode="json", exclude_defaults=True, exclude={"skus"})
        if type(kept) is dict:
            kept.pop("skus", None)
            self._remember(kept := marshal.dumps(kept))
        fields: dict[str, Any] = marshal.loads(kept)
        return fields

    def _remember(self, fields: dict[str, Any] | bytes) -> None:
        object.__setattr__(self, "_dump", fields)


class Sku(Dumped):
    id: int  # negative until the SKU is published
    code: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    status: Status = Status.ONLINE
    gtin: str | None = None
    mpn: str | None = None
    title: str | None = None  # shown in place of the product's title and the SKU's options
    image: str | None = None
    url: str | None = None
    attributes: dict[str, Attribute] = Field(default_factory=dict)
    # The offer. `price` is the regular price. `model.sales` says how the sale fields hold the SKU's sales.
    price: Money | None = None
    compare_at_price: Money | None = None
    sale_price: Money | None = None
    sale_from: Moment | None = None
    sale_until: Moment | None = None
    sales: dict[str, Sale] = Field(default_factory=dict)
    price_valid_until: date | None = None
    currency: str | None = None
    rate_plans: tuple[RatePlan, ...] = ()
    # The stock configuration.
    stock_kind: StockKind = StockKind.QUANTITY
    availability: Availability | None = None
    # The task that created it was undone. It is offline, and counts as new when it comes back.
    undone: bool = False

    @property
    def options_text(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.options)

    @property
    def label(self) -> str:
        return " · ".join(part for part in (self.code, self.options_text) if part)


class Product(Dumped):
    key: str
    category: str
    title: str | None = None
    description: str | None = None  # as the merchant wrote it; may be HTML
    brand: str | None = None
    images: tuple[str, ...] = ()
    url: str | None = None
    status: Status = Status.ONLINE
    attributes: dict[str, Attribute] = Field(default_factory=dict)
    resource: Resource | None = None
    sellable_rule: SellableRule | None = None
    fulfilment_rule: FulfilmentRule | None = None
    refund_rule: RefundRule | None = None
    input_schema: tuple[InputField, ...] = ()
    skus: tuple[Sku, ...] = ()

    def sku(self, sku_id: int) -> Sku | None:
        return next((sku for sku in self.skus if sku.id == sku_id), None)

    def status_of(self, sku: Sku) -> Status:
        return combined(self.status, sku.status)

    def standing(self) -> "Product | None":
        """The product without its undone SKUs; None if it has no others."""
        if not any(sku.undone for sku in self.skus):
            return self
        skus = tuple(sku for sku in self.skus if not sku.undone)
        return self.model_copy(update={"skus": skus}) if skus else None

    def known_to(self, after: "Product") -> "Product | None":
        """What `after` is to be compared with: an undone SKU that comes back is new, and so may the product be."""
        undone = {sku.id for sku in self.skus if sku.undone}
        if not undone or not any(sku.id in undone and not sku.undone for sku in after.skus):
            return self
        staying = {sku.id for sku in after.skus if sku.undone}
        skus = tuple(sku for sku in self.skus if sku.id not in undone - staying)
        return self.model_copy(update={"skus": skus}) if self.standing() else None

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = self.__pydantic_serializer__.to_python(self, mode="json", exclude_defaults=True)
        return document

    @classmethod
    def from_snapshot(cls, document: dict[str, Any]) -> "Product":
        """`document` is what `to_json` gave. The product keeps it, so nobody else may."""
        product = cls.model_validate(document)
        product._remember(document)
        for sku, fields in zip(product.skus, document.get("skus", ()), strict=True):
            sku._remember(fields)
        return product
