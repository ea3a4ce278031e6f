"""The fields that a column can feed. Reading, templates and exports all follow this table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from shelfgate.formats.cells import Cell, plain
from shelfgate.formats.stamps import template_named
from shelfgate.formats.types import AUTO, EXTRA, IGNORE, Context
from shelfgate.i18n import N_, _
from shelfgate.model.document import Availability, Status
from shelfgate.model.keys import fold
from shelfgate.model.shipped import shipped
from shelfgate.model.template import CategoryTemplate, FieldSpec

OPTION = "option:"
NUMERIC_KINDS = frozenset({"money", "stock", "integer", "decimal"})
DATE_KINDS = frozenset({"start", "end", "date"})
AMOUNTS = ("price", "sale_price", "compare_at_price")


class Adjustment(StrEnum):
    """What a column can be mapped to that is no field, but changes the row's price or status."""

    DISCOUNT_PERCENT = "price:discount_percent"
    DISCOUNT_FRACTION = "price:discount_fraction"
    DISCOUNT_FACTOR = "price:discount_factor"
    DISCOUNT_AMOUNT = "price:discount_amount"
    SURCHARGE = "price:surcharge"
    TAX_RATE = "price:tax_rate"
    PACK_SIZE = "price:pack_size"
    ON_SALE = "price:on_sale"
    HIDDEN = "status:hidden"
    SOLD_OUT = "availability:sold_out"


ADJUSTMENTS: dict[str, str] = {
    Adjustment.DISCOUNT_PERCENT: N_("Discount in percent (25 takes off a quarter)"),
    Adjustment.DISCOUNT_FRACTION: N_("Discount as a fraction (0.25 takes off a quarter)"),
    Adjustment.DISCOUNT_FACTOR: N_("Share that buyers pay (0.75 or 7.5 takes off a quarter)"),
    Adjustment.DISCOUNT_AMOUNT: N_("Amount to take off the price"),
    Adjustment.SURCHARGE: N_("Amount to add to the price"),
    Adjustment.TAX_RATE: N_("Tax rate to add to the price"),
    Adjustment.PACK_SIZE: N_("Units to divide the price by"),
    Adjustment.ON_SALE: N_("Yes means that the sale applies"),
    Adjustment.HIDDEN: N_("Yes means offline"),
    Adjustment.SOLD_OUT: N_("Yes means out of stock"),
}
DISCOUNTS = tuple(name for name in Adjustment if name.startswith("price:discount"))


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    scope: Literal["row", "product", "sku", "option"]  # `row`: an attribute of the source row itself
    kind: str  # names its reader in `values.readers`
    label: str
    help: str = ""
    stored_as: str | None = None  # where that is not `name`
    required: bool = False
    clearable: bool = True
    choices: tuple[str, ...] = ()
    unit: str | None = None

    @property
    def path(self) -> str:
        return self.stored_as or self.name


# fmt: off
_CORE = (
    Field("product", "row", "code", N_("Product key"),
          N_("The same key in several rows makes them variants of one product."),
          stored_as="product_key", clearable=False),
    Field("sku", "row", "code", N_("SKU"), N_("Your own code for the item."),
          stored_as="sku_code", required=True, clearable=False),
    Field("title", "product", "text", N_("Title"), N_("The product's name."), required=True),
    Field("description", "product", "text", N_("Description"), N_("Plain text or HTML.")),
    Field("brand", "product", "text", N_("Brand")),
    Field("price", "sku", "money", N_("Price"), N_("The regular price, such as 14.90."), required=True),
    Field("compare_at_price", "sku", "money", N_("Compare-at price"), N_("A higher price, struck through.")),
    Field("sale_price", "sku", "money", N_("Sale price"), N_("The price during a sale.")),
    Field("sale_from", "sku", "start", N_("Sale from"), N_("The sale's first day, such as 2027-04-03.")),
    Field("sale_until", "sku", "end", N_("Sale until"), N_("The sale's last day.")),
    Field("price_valid_until", "sku", "date", N_("Price valid until"), N_("The price's last day.")),
    Field("currency", "sku", "currency", N_("Currency"), N_("A code such as USD, EUR or CNY."),
          clearable=False),
    Field("stock", "row", "stock", N_("Stock"), N_("The count on hand, or “not counted”.")),
    Field("gtin", "sku", "gtin", N_("Barcode"), N_("A GTIN, EAN or UPC of 8, 12, 13 or 14 digits.")),
    Field("mpn", "sku", "code", N_("Manufacturer's part number")),
    Field("images", "product", "images", N_("Pictures"), N_("Full links, separated by |.")),
    Field("url", "product", "link", N_("Link"), N_("The product's page in your shop.")),
    Field("status", "sku", "status", N_("Status"), clearable=False, choices=tuple(Status)),
    Field("availability", "sku", "availability", N_("Availability"),
          N_("Applies when stock is not counted, or is not positive."), choices=tuple(Availability)),
    Field("category", "product", "text", N_("Category"), N_("A category's code."), clearable=False),
    Field("variant_image", "sku", "image", N_("Variant's picture"), stored_as="image"),
    Field("variant_url", "sku", "link", N_("Variant's link"), stored_as="url"),
    Field("variant_title", "sku", "text", N_("Variant's title"), stored_as="title"),
)
_RULES = (
    Field("fulfilment_rule", "product", "text", N_("Fulfilment rule"), N_("A fulfilment template's code."),
          stored_as="fulfilment_rule.code"),
    Field("refund_rule", "product", "text", N_("Refund rule"), N_("A refund template's code."),
          stored_as="refund_rule.code"),
)
# The columns that a category has if it needs the object.
_OBJECTS = {
    "resource": (
        Field("resource_name", "product", "text", N_("Name of the place"), N_("Empty means the title."),
              stored_as="resource.name"),
        Field("city", "product", "text", N_("City"), N_("A known city's code or name."),
              stored_as="resource.city_code", required=True),
        Field("address", "product", "text", N_("Address"), stored_as="resource.address"),
        Field("latitude", "product", "coordinate", N_("Latitude"), N_("In degrees, such as 38.7223."),
              stored_as="resource.latitude", required=True),
        Field("longitude", "product", "coordinate", N_("Longitude"), N_("In degrees. West is negative."),
              stored_as="resource.longitude", required=True),
    ),
    "rate_plans": (
        Field("rate_plans", "sku", "rate_plans", N_("Rate plans"),
              N_("Such as: Flexible; 140; breakfast; refundable | Saver; 118; 2 nights"), required=True),
    ),
    "input_schema": (
        Field("input_schema", "product", "inputs", N_("Buyer input"),
              N_("A name, a label and a kind: phone; Mobile number; phone | note; Message; text; optional")),
    ),
}
# fmt: on
CORE = {field.name: field for field in _CORE}
# No category's own field can have one of these names.
RESERVED = frozenset(field.name for some in (_CORE, _RULES, *_OBJECTS.values()) for field in some)


def in_words(field: Field, text: str) -> str:
    """A field's label or help in the reader's language, unless an admin wrote it."""
    return _(text) if field.name in RESERVED else shipped(text)


def _attribute(spec: FieldSpec) -> Field:
    return Field(
        spec.name,
        spec.scope,
        spec.type,
        spec.label,
        spec.help,
        stored_as=spec.path,
        required=spec.required,
        choices=spec.choices,
        unit=spec.unit,
    )


def fields_in(templates: Iterable[CategoryTemplate]) -> dict[str, Field]:
    """Every field by name. Where templates share a name, the first one's field counts."""
    fields = dict(CORE)
    for template in templates:
        for spec in template.fields:
            fields.setdefault(spec.name, _attribute(spec))
        for name in template.required_objects:
            fields |= {field.name: field for field in _OBJECTS.get(name, ())}
    return fields | {field.name: field for field in _RULES}


def known_fields(context: Context, category: str | None = None) -> dict[str, Field]:
    first = category or context.category
    return fields_in(sorted(context.templates.values(), key=lambda t: (t.code != first, t.code)))


def likely_fields(context: Context, headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> dict[str, Field]:
    """The fields that a header is taken to mean unasked. A shop's “City” or “Stars” column makes no hotel."""
    fields, names = known_fields(context), [header.strip("* ") for header in headers]
    is_ours = all(name in fields or name.startswith((OPTION, "#")) for name in names)
    if template_named(headers) or (is_ours and ("category" in names or "title" not in names)):
        return fields
    columns = [index for index, name in enumerate(names) if fold(name) == "category"]
    named = {context.category} | {plain(row[i]) for row in rows for i in columns if i < len(row)}
    in_play = fields_in(t for t in context.templates.values() if t.code in named)
    return {name: field for name, field in fields.items() if name in in_play}


def field_named(name: str, fields: dict[str, Field]) -> Field | None:
    if name.startswith(OPTION) and (option := name.removeprefix(OPTION)):
        return Field(name, "option", "text", option, stored_as=option)
    return fields.get(name)


def is_target(name: str, fields: dict[str, Field]) -> bool:
    """Whether a column can be mapped to this name."""
    return name in (IGNORE, EXTRA, AUTO) or name in ADJUSTMENTS or field_named(name, fields) is not None


def field_choices(context: Context) -> list[tuple[str, str]]:
    """What a column can be mapped to, with labels. Any other `option:<Name>` is accepted too."""
    template = context.templates.get(context.category)
    options = dict.fromkeys([*(template.options if template else ()), "Size", "Color"])
    return [
        *((field.name, in_words(field, field.label)) for field in known_fields(context).values()),
        *((OPTION + name, _("Option: %(name)s", name=name)) for name in options),
        *((str(name), _(label)) for name, label in ADJUSTMENTS.items()),
        (AUTO, _("As the file's format defines it")),
        (IGNORE, _("Leave unread")),
    ]
