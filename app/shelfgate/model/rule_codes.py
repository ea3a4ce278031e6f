"""Fulfilment and refund rules by their template's code, as sheets and the API name them."""

from shelfgate.model.fields import PRODUCT_FIELDS
from shelfgate.model.source import Fields

RULES = tuple(name for name, field in PRODUCT_FIELDS.items() if field.value.type == "rule")


def with_rule_codes(fields: Fields) -> Fields:
    """A product's fields, plus each rule's code at the path that a sheet's column has."""
    return fields | {f"{name}.code": fields[name]["code"] for name in RULES if name in fields}


def bare_code(rule: object) -> str | None:
    """The code of a rule that only names its template."""
    return str(rule["code"]) if isinstance(rule, dict) and rule.keys() == {"code"} else None
