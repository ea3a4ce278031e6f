"""The inputs that a category's form has, and how each turns a document's value into text and back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from dataclasses import field as with_default
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal
from zoneinfo import ZoneInfo

from shelfgate.catalog.categories import MasterData, Templates
from shelfgate.formats.values.numbers import unmistakable
from shelfgate.i18n import N_, _
from shelfgate.model.money import decimal_text
from shelfgate.model.sales import PARTS, PLAIN
from shelfgate.model.shipped import shipped
from shelfgate.model.template import CategoryTemplate, FieldSpec
from shelfgate.sources import typed_values

Kind = Literal[
    "text", "prose", "link", "links", "currency", "money", "decimal", "integer", "count", "positive",
    "latitude", "longitude", "date", "start", "end", "choice", "rule", "boolean", "tick",
]  # fmt: skip

_MAX_COUNT = 10**9
_STATUSES = {"online": N_("Online"), "offline": N_("Offline"), "preorder": N_("Pre-order")}
_AVAILABILITY = {
    "in_stock": N_("In stock"),
    "out_of_stock": N_("Out of stock"),
    "backorder": N_("On back order"),
    "withheld": N_("Out of stock, whatever the count"),
    "by_count": N_("Unknown until counted, then out of stock"),
    "count_backorder": N_("Unknown until counted, then on back order"),
}
_BUYER_KINDS = {"text": N_("Text"), "phone": N_("Phone number"), "email": N_("Email address"), "number": N_("Number")}
_YES_OR_NO = {"yes": N_("Yes"), "no": N_("No")}


@dataclass(frozen=True)
class Input:
    field: str  # as a patch names it; `stock` is a count
    label: str
    kind: Kind = "text"
    section: str = "main"
    part: str | None = None  # for a field that is an object or a list of objects
    required: bool = False
    default: Any = None  # what the document means by leaving it out
    choices: Mapping[str, str] = with_default(default_factory=dict)
    hint: str = ""

    def text_of(self, value: Any, zone: ZoneInfo, currency: str | None) -> str:
        value = self.default if value is None else value
        if value is None:
            return ""
        if isinstance(value, bool):
            return "yes" if value else "" if self.kind == "tick" else "no"
        match self.kind:
            case "money":
                return typed_values.amount_text(Decimal(value), currency)
            case "decimal" if _is_decimal(value):
                return unmistakable(Decimal(value))
            case "start" | "end":
                return datetime.fromisoformat(value).astimezone(zone).strftime("%Y-%m-%dT%H:%M")
            case "links":
                return self.tidy("\n".join(value))
            case "rule":
                return str(value["code"])
        return self.tidy(str(value))

    def tidy(self, text: str) -> str:
        """Browsers alter line breaks in what they send back, which must not pass for an edit."""
        lines = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").split("\n")
        return ("\n" if self.kind in ("prose", "links") else " ").join(lines).strip()

    def value_of(self, text: str, zone: ZoneInfo) -> Any:
        """Of text that is not blank. Raises a Refusal if it cannot be read."""
        match self.kind:
            case "money":
                return decimal_text(typed_values.amount(text))
            case "decimal":
                return decimal_text(typed_values.number(text))
            case "latitude" | "longitude":
                limit = 90 if self.kind == "latitude" else 180
                return decimal_text(typed_values.between(text, -limit, limit))
            case "integer":
                return typed_values.whole(text)
            case "count" | "positive":
                return typed_values.whole(text, range(self.kind == "positive", _MAX_COUNT + 1))
            case "date":
                return typed_values.day(text).isoformat()
            case "start" | "end":
                return typed_values.stamp(typed_values.moment(text, zone, is_end=self.kind == "end"))
            case "choice" | "rule":
                return typed_values.choice(text, self.choices)
            case "boolean" | "tick":
                return typed_values.choice(text, _YES_OR_NO) == "yes"
            case "currency":
                return text.upper()
            case "link":
                return typed_values.link(text)
            case "links":
                return list(dict.fromkeys(typed_values.link(line.strip()) for line in text.split("\n") if line.strip()))
        return text


def product_inputs(
    template: CategoryTemplate, templates: Templates, master: MasterData, *, is_new: bool
) -> list[Input]:
    categories = {code: shipped(one.name) for code, one in templates.items()}
    cities = {code: shipped(name) for code, name in master.cities.items()}
    key_hint = _("How sheets will name the product. It cannot change later. Empty means its only SKU's code.")
    return [
        Input("title", _("Title"), required=True),
        *([Input("key", _("Product key"), hint=key_hint)] if is_new else []),
        Input("category", _("Category"), "choice", required=True, choices=categories),
        Input("status", _("Status"), "choice", default="online", choices=_translated(_STATUSES)),
        Input("brand", _("Brand")),
        Input("url", _("Link"), "link", hint=_("The product's page in the shop.")),
        Input("description", _("Description"), "prose"),
        Input("images", _("Images"), "links", hint=_("One web address on each line. The first is the main image.")),
        *(_own(spec, "category") for spec in template.fields if spec.scope == "product" and spec.owner != "SYSTEM"),
        Input("resource", _("Name of the place"), "text", "resource", "name", required=True),
        Input("resource", _("City"), "choice", "resource", "city_code", choices=cities),
        Input("resource", _("Address"), "text", "resource", "address"),
        Input("resource", _("Latitude"), "latitude", "resource", "latitude", hint=_("In degrees, as in 38.7223.")),
        Input("resource", _("Longitude"), "longitude", "resource", "longitude", hint=_("West is negative.")),
        _rule("fulfilment", _("Fulfilment rule"), template, master),
        _rule("refund", _("Refund rule"), template, master),
        Input("sellable_rule", _("Least in one order"), "positive", "rules", "min_quantity"),
        Input("sellable_rule", _("Most in one order"), "positive", "rules", "max_quantity"),
        Input("input_schema", _("Label"), "text", "input_schema", "label", required=True),
        Input("input_schema", _("Name in orders"), "text", "input_schema", "name", required=True),
        Input("input_schema", _("Kind"), "choice", "input_schema", "kind", False, "text", _translated(_BUYER_KINDS)),
        Input("input_schema", _("Required"), "tick", "input_schema", "required", default=True),
    ]


def variant_inputs(template: CategoryTemplate, options: list[str], zone: ZoneInfo, sales: list[str]) -> list[Input]:
    """`sales` names the sales that get a row of inputs each."""
    return [
        Input("code", _("SKU")),
        *(Input("options", name, part=str(position)) for position, name in enumerate(options)),
        Input("price", _("Price"), "money", required=True),
        Input("currency", _("Currency"), "currency", required=True),
        Input("stock", _("Stock"), "count"),
        *(_own(spec, "main") for spec in template.fields if spec.scope == "sku" and spec.required),
        Input("compare_at_price", _("Compare-at price"), "money", "more"),
        *(one for name in sales for one in _sale(name, zone)),
        Input("price_valid_until", _("Price valid until"), "date", "more"),
        Input("status", _("Status"), "choice", "more", default="online", choices=_translated(_STATUSES)),
        Input("availability", _("If none is in stock"), "choice", "more", choices=_translated(_AVAILABILITY)),
        Input("gtin", _("Barcode"), section="more"),
        Input("mpn", _("Part number"), section="more"),
        Input("title", _("Variant's title"), section="more"),
        Input("image", _("Image"), "link", "more"),
        Input("url", _("Link"), "link", "more"),
        *(
            _own(spec, "more")
            for spec in template.fields
            if spec.scope == "sku" and not spec.required and spec.owner != "SYSTEM"
        ),
        Input("rate_plans", _("Rate plan"), "text", "rate_plans", "name", required=True),
        Input("rate_plans", _("Price a night"), "money", "rate_plans", "price", required=True),
        Input("rate_plans", _("Nights at least"), "positive", "rate_plans", "min_nights", default=1),
        Input("rate_plans", _("Breakfast"), "tick", "rate_plans", "breakfast", default=False),
        Input("rate_plans", _("Refundable"), "tick", "rate_plans", "refundable", default=False),
    ]


def _sale(name: str, zone: ZoneInfo) -> list[Input]:
    in_zone = _("Time zone: %(zone)s", zone=zone.key)
    columns = [
        Input("sale_price", _("Sale price"), "money", "sales"),
        Input("sale_from", _("Sale starts"), "start", "sales", hint=in_zone),
        Input("sale_until", _("Sale ends"), "end", "sales", hint=in_zone),
    ]
    return columns if name == PLAIN else [replace(one, field=name, part=PARTS[one.field]) for one in columns]


def _own(spec: FieldSpec, section: str) -> Input:
    choices = _translated(_YES_OR_NO) if spec.type == "boolean" else {choice: choice for choice in spec.choices}
    label, hint = shipped(spec.label), shipped(spec.help)
    return Input(spec.path, label, spec.type, section, required=spec.required, choices=choices, hint=hint)


def _rule(kind: str, label: str, template: CategoryTemplate, master: MasterData) -> Input:
    choices = {code: shipped(name) for (its_kind, code), name in master.names.items() if its_kind == kind}
    name = f"{kind}_rule"
    return Input(name, label, "rule", "rules", required=name in template.required_objects, choices=choices)


def _translated(choices: Mapping[str, str]) -> dict[str, str]:
    return {value: _(label) for value, label in choices.items()}


def _is_decimal(value: Any) -> bool:
    """A field's type may have changed since the value was stored."""
    return str(value).removeprefix("-").replace(".", "", 1).isdecimal()
