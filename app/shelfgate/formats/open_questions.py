"""Collects the values of the unread columns over a whole file, and lists the questions that are still open."""

from dataclasses import replace

from shelfgate.errors import QuestionCode
from shelfgate.formats.cells import Cell, plain
from shelfgate.formats.dialects import header_words as says
from shelfgate.formats.dialects.generic import synonym_of
from shelfgate.formats.fields import AMOUNTS, DISCOUNTS, Adjustment
from shelfgate.formats.mapping import Layout
from shelfgate.formats.questions.columns import ColumnValues
from shelfgate.formats.questions.required import column_values, likely_prices
from shelfgate.formats.questions.unread import SheetFacts, is_tax, question_about, suggests_sale, tax_targets
from shelfgate.formats.types import IGNORE, Question
from shelfgate.formats.values.words import PLACEHOLDERS
from shelfgate.i18n import _

_MOST_VALUES = 60  # distinct ones for each column; a column that is empty for thousands of rows stays watched
_LONGEST_VALUE = 100


class ColumnAudit:
    def __init__(self, layout: Layout, currency: str | None) -> None:
        self._layout, self._currency = layout, currency
        reading = self._reading = layout.reading
        self._answered = set(reading.choices.answered)
        self._price = next(iter(reading.columns_of("price")), None)
        self._columns = {
            index: ColumnValues(header)
            for index, header in enumerate(reading.headers)
            if layout.is_audited and not reading.fields_of(index) and index not in layout.tied
        }
        self._watched = [(index, column, set[str]()) for index, column in self._columns.items()]

    def see(self, cells: list[Cell]) -> None:
        for index, column, seen in self._watched:
            cell = cells[index]
            if cell == "" or (key := cell if type(cell) is str else repr(cell)) in seen:
                continue
            seen.add(key)
            if (text := plain(cell)[:_LONGEST_VALUE]) and text.lower() not in PLACEHOLDERS:
                column.prices.setdefault(text, "" if self._price is None else plain(cells[self._price]))
            if len(seen) == _MOST_VALUES:
                self._watched = [entry for entry in self._watched if entry[0] != index]

    def questions(self) -> list[Question]:
        if not self._layout.is_audited:
            return []
        about_price = [*self._which_price(), *self._tax(), *self._several_units()]
        asked = self._answered | {question.column for question in about_price}
        return about_price + self._about_unread([c for c in self._columns.values() if c.header not in asked])

    def _about_unread(self, columns: list[ColumnValues]) -> list[Question]:
        fed = frozenset(self._layout.fields)
        sheet = SheetFacts(
            fed,
            "" if self._price is None else self._reading.headers[self._price],
            self._currency,
            has_sale=not fed.isdisjoint(("sale_price", *DISCOUNTS)),
            adds_tax=self._reading.choices.add_tax is not None or Adjustment.TAX_RATE in fed,
        )
        questions = [question for column in columns if (question := question_about(column, sheet))]
        if not sheet.has_sale and any(map(suggests_sale, questions)):
            # The dates and switches beside a discount are asked about together with it.
            sheet = replace(sheet, has_sale=True)
            questions = [question for column in columns if (question := question_about(column, sheet))]
        return questions

    def _which_price(self) -> list[Question]:
        reading, rows = self._reading, self._layout.table.sample()
        for index in reading.columns_of("price") or reading.columns_of("compare_at_price"):
            column = column_values(reading, rows, index)
            if column.header in self._answered or "price" in self._layout.ties:
                continue
            if index != self._price and column.says(says.LIST_OR_PRICE):
                return [column.ask(QuestionCode.LIST_PRICE_ALONE, ["price", "compare_at_price"])]
            is_guess = not synonym_of(column.header) and says.qualifies_price(column.header)
            if index == self._price and (is_guess or column.header[0] == "#" or index in self._layout.table.labels):
                answers = (column.offer("price"), *likely_prices(reading, rows))
                problem = QuestionCode.PRICE_COLUMN_UNSURE.error(column=column.header)
                return [Question(problem, "mapping", answers, column=column.header)]
        return []

    def _tax(self) -> list[Question]:
        reading = self._reading
        net = next(
            (h for name in AMOUNTS[:2] for i in reading.columns_of(name) if says.is_net(h := reading.headers[i])), ""
        )
        if not net or reading.choices.add_tax is not None or Adjustment.TAX_RATE in self._layout.fields:
            return []
        # Whoever chose the net column over the gross one, or said what the tax column is, has answered.
        others = [h for h in self._answered if says.is_gross(h) or (h != net and says.TAX.search(says.spaced(h)))]
        if any(not says.NOT_FOR_BUYERS.search(says.spaced(header)) for header in others):
            return []
        if tax := next(filter(is_tax, self._columns.values()), None):
            question = tax.ask(QuestionCode.PRICE_WITHOUT_TAX_RATE, tax_targets(tax), price=net)
            as_they_stand = (f"{tax.header}={IGNORE}", _("Buyers see the prices without tax"))
            return [replace(question, answers=(*question.answers[:-1], as_they_stand))]
        return [Question(QuestionCode.PRICE_WITHOUT_TAX.error(column=net), "add_tax", column=net)]

    def _several_units(self) -> list[Question]:
        if self._price is None or self._reading.choices.price_per or Adjustment.PACK_SIZE in self._layout.fields:
            return []
        header = self._reading.headers[self._price]
        if not says.FOR_SEVERAL.search(says.spaced(header)):
            return []
        return [Question(QuestionCode.PRICE_FOR_SEVERAL.error(column=header), "price_per", column=header)]
