"""Exact amounts. They are `Decimal` in code, text in documents and scaled integers in columns."""

from decimal import Decimal
from functools import cache
from typing import Annotated

from babel.numbers import get_currency_precision, list_currencies
from pydantic import Field, PlainSerializer

PLACES = 4
MAX_AMOUNT = Decimal(10) ** 14  # exclusive; times 10**PLACES it still fits a BIGINT


def decimal_text(value: Decimal) -> str:
    """The one spelling of a number, so that equal numbers are equal as text: 9.50 is `9.5`."""
    text = format(value, "f")
    return (text.rstrip("0").rstrip(".") if "." in text else text) if value else "0"


Money = Annotated[
    Decimal,
    Field(ge=0, lt=MAX_AMOUNT, decimal_places=PLACES),
    PlainSerializer(decimal_text, return_type=str, when_used="json"),
]


@cache
def currencies() -> frozenset[str]:
    return frozenset(list_currencies())


def price_text(amount: Decimal, currency: str | None) -> str:
    """At least the currency's usual decimals, and never rounded: `39.00`, `0.125`, `500` for yen."""
    whole, _, fraction = decimal_text(amount).partition(".")
    fraction = fraction.ljust(get_currency_precision(currency) if currency else 2, "0")
    return f"{whole}.{fraction}" if fraction else whole
