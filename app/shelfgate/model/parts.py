"""A sheet has a column for each piece of a resource, and names a rule by its code alone."""

import re
from decimal import Decimal

from shelfgate.model.money import decimal_text
from shelfgate.model.source import Fields

# The name of each piece in a source row, and of its column.
PIECES = {
    "resource.name": "resource_name",
    "resource.city_code": "city",
    "resource.address": "address",
    "resource.latitude": "latitude",
    "resource.longitude": "longitude",
    "fulfilment_rule.code": "fulfilment_rule",
    "refund_rule.code": "refund_rule",
}
RULES = ("fulfilment_rule", "refund_rule")
DEGREES = {"latitude": 90, "longitude": 180}
_DECIMAL = re.compile(r"[+-]?[0-9]{1,6}(?:\.[0-9]{1,20})?")


def with_pieces(fields: Fields) -> Fields:
    """A product's fields, and beside them the pieces that a sheet shows."""
    pieces = {}
    for name in PIECES:
        whole, _, piece = name.partition(".")
        if piece in fields.get(whole, ()):
            pieces[name] = fields[whole][piece]
    return fields | pieces


def bare_code(rule: object) -> str | None:
    """The code of a rule that only names its template."""
    return str(rule["code"]) if isinstance(rule, dict) and rule.keys() == {"code"} else None


def coordinate(text: str) -> str | None:
    """The one spelling of a coordinate, or None. It has no thousands, so a comma is a decimal mark."""
    text = text.strip().replace(",", ".").replace("−", "-").removesuffix("°")
    return decimal_text(Decimal(text)) if _DECIMAL.fullmatch(text) else None
