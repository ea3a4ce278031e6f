"""What a column's values look like, and the question that offers ways to read it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from shelfgate.errors import Code
from shelfgate.formats.cells import excerpt
from shelfgate.formats.dialects.header_words import spaced
from shelfgate.formats.fields import ADJUSTMENTS, CORE
from shelfgate.formats.types import IGNORE, Question
from shelfgate.formats.values.currency import currencies_of
from shelfgate.formats.values.numbers import parse_number
from shelfgate.i18n import _


def number_in(text: str) -> Decimal | None:
    """The number in a text, under either decimal mark. It serves to judge a column, never to read one."""
    number = parse_number(text)
    return number and (number.by_comma if number.by_point is None else number.by_point)


def is_amount(text: str) -> bool:
    number = parse_number(text)
    return number is not None and all(map(currencies_of, number.words))


def is_marked_amount(text: str) -> bool:
    number = parse_number(text)
    return number is not None and bool(number.words) and is_amount(text)


@dataclass
class ColumnValues:
    """A column's header and some of its distinct values, each with the price of the first row that has it."""

    header: str
    prices: dict[str, str] = field(default_factory=dict)

    @property
    def values(self) -> list[str]:
        return list(self.prices)

    @cached_property
    def numbers(self) -> list[Decimal]:
        return [number for text in self.prices if (number := number_in(text)) is not None]

    @cached_property
    def ratios(self) -> list[Decimal]:
        """Each amount other than 0, divided by its row's price."""
        pairs = ((number_in(text), number_in(price)) for text, price in self.prices.items() if is_amount(text))
        return [amount / price for amount, price in pairs if amount and price]

    @property
    def example(self) -> str:
        return next((text for text in self.prices if number_in(text) not in (0, 1)), next(iter(self.prices), ""))

    def says(self, pattern: re.Pattern[str]) -> bool:
        return pattern.search(spaced(self.header)) is not None

    def mostly(self, test: Callable[[str], object]) -> bool:
        return sum(bool(test(text)) for text in self.prices) > len(self.prices) / 2

    def ask(self, code: Code, targets: Iterable[str], **params: Any) -> Question:
        """A question whose answers map this column to one of the targets, or leave it unread."""
        problem = code.error(column=self.header, value=excerpt(self.example, 40), **params)
        answers = tuple((f"{self.header}={target}", _label(target)) for target in (*targets, IGNORE))
        return Question(problem, "mapping", answers, column=self.header)

    def offer(self, target: str) -> tuple[str, str]:
        """This column as one of the answers to “which column holds the target?”."""
        shown = ", ".join(excerpt(text, 24) for text in self.values[:3])
        return f"{self.header}={target}", f"{excerpt(self.header, 40)}: {shown}"


def _label(target: str) -> str:
    if target == IGNORE:
        return _("Leave unread")
    if target in ADJUSTMENTS:
        return _(ADJUSTMENTS[target])
    return _("Read as: %(field)s", field=_(CORE[target].label))
