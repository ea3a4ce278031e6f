"""A category template: versioned data that drives sheets, validation and JSON-LD."""

from decimal import Decimal
from typing import Literal

from shelfgate.model.document import InputField, Part, StockKind
from shelfgate.model.money import Money

RequiredObject = Literal["resource", "rate_plans", "fulfilment_rule", "refund_rule", "input_schema"]


class FieldSpec(Part):
    """One of a category's own fields. Its value lives in the `attributes` of the product or the SKU."""

    name: str
    label: str
    type: Literal["text", "integer", "decimal", "boolean", "date", "choice"] = "text"
    scope: Literal["product", "sku"] = "product"
    required: bool = False
    choices: tuple[str, ...] = ()
    minimum: Decimal | None = None  # for numbers
    maximum: Decimal | None = None
    unit: str | None = None  # a UN/CEFACT code, such as GRM
    help: str = ""
    owner: Literal["OPS", "SUPPLIER", "SYSTEM"] = "SUPPLIER"
    jsonld: str | None = None  # the schema.org property that carries it

    @property
    def path(self) -> str:
        return f"attributes.{self.name}"


class CategoryTemplate(Part):
    code: str
    version: int
    name: str
    fields: tuple[FieldSpec, ...] = ()
    options: tuple[str, ...] = ()  # the option columns that a blank sheet offers
    required_objects: tuple[RequiredObject, ...] = ()
    price_floor: Money = Decimal(0)
    risk_weight: int = 0
    creates_brands: bool = True
    counts_stock: bool = False
    stock_kind: StockKind = StockKind.QUANTITY
    jsonld_type: str = "Product"
    resource_kind: str = "place"
    # What a new product gets where its source says nothing. The first two are templates' codes.
    default_fulfilment: str | None = None
    default_refund: str | None = None
    default_input_schema: tuple[InputField, ...] = ()

    @property
    def stamp(self) -> str:
        return f"{self.code}@{self.version}"
