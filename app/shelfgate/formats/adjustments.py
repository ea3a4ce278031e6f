"""Columns that map to no field but change the row's price or status, such as a discount or a tax rate."""

import re
from collections.abc import Sequence
from decimal import Decimal

from babel.numbers import get_currency_precision

from shelfgate.errors import CellCode, Code, QuestionCode
from shelfgate.formats.cells import KEEP, Cell, clean_text, excerpt, number_of, round_half_up
from shelfgate.formats.dialects.keywords import is_gross
from shelfgate.formats.fields import AMOUNTS, DISCOUNTS, Adjustment
from shelfgate.formats.types import Reading
from shelfgate.formats.values import words
from shelfgate.formats.values.currency import currencies_of
from shelfgate.formats.values.numbers import parse_number, to_halfwidth
from shelfgate.model.money import MAX_AMOUNT, PLACES, decimal_text
from shelfgate.model.source import SourceRow

_MORE_FLAGS = {
    **dict.fromkeys(("x", "✓", "✔", "√", "☑", "+", "j", "t", "tak", "ano", "evet", "igen", "kyllä", "有"), True),
    **dict.fromkeys(("✗", "✘", "☐", "f", "nee", "nej", "nei", "nie", "ne", "hayır", "nem", "ei", "不"), False),
}
_DOZEN = re.compile(r"(?:per |/)?(?:doz(?:en)?|dz|dutzend|douzaine|docena|дюжина|打)\.?", re.IGNORECASE)
_PACK_WORDS = re.compile(r"^(?:(?:per|pro|je|par|por|за|x)\b|[/×每])|^[^\W\d]+ (?:of|de|à|zu|mit|по)\b|^x(?=\d)", re.I)


def flag_of(text: str) -> bool | None:
    """Read a yes or a no, including ticks and crosses. Return None for any other text."""
    return _MORE_FLAGS.get(text.lower(), words.yes_or_no(text))


def pack_size_of(text: str, mark: str | None = None) -> Decimal | None:
    """Return the number of units in `100`, `per 100`, `box of 12`, `6 pcs`, `dozen` or `each`."""
    if _DOZEN.fullmatch(text):
        return Decimal(12)
    if words.match_key(text) in words.PIECES or text.lower() == "each":
        return Decimal(1)
    number = parse_number(_PACK_WORDS.sub("", to_halfwidth(text)).strip())
    if number is None or not all(_is_piece(word) for word in number.words):
        return None
    return number.value(mark)


def _is_piece(word: str) -> bool:
    unit = words.match_key(word.partition("/")[0])
    return unit in words.PIECES or unit in ("pack", "pk", "er", "erpack", "个装", "件装")


class _InvalidAdjustment(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


class Adjuster:
    """Applies a reading's adjustment columns, `add_tax` and `price_per` to rows whose cells have been read."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._choices = reading, reading.choices
        self._columns = {name: found[0] for name in Adjustment if (found := reading.columns_of(name))}
        self._taxed = [n for n in AMOUNTS if not any(is_gross(reading.headers[i]) for i in reading.columns_of(n))]
        self.is_needed = bool(self._columns or self._choices.add_tax or self._choices.price_per)

    def set_status(self, row: SourceRow, cells: Sequence[Cell]) -> None:
        filled = self._filled_cells(cells)
        try:
            if Adjustment.HIDDEN in filled:
                row.sku["status"] = "offline" if _flag(filled, Adjustment.HIDDEN) else row.sku.get("status", "online")
            if Adjustment.SOLD_OUT in filled:
                if _flag(filled, Adjustment.SOLD_OUT):
                    row.sku["availability"] = "out_of_stock"
                    row.stock = min(row.stock, 0) if isinstance(row.stock, int) else row.stock
                elif not isinstance(row.stock, int):
                    row.sku.setdefault("availability", "in_stock")
        except _InvalidAdjustment as invalid:
            self._fail(row, CellCode.BOOLEAN_INVALID, invalid.name, cells)

    def set_amounts(self, row: SourceRow, cells: Sequence[Cell]) -> None:
        """Adjust the row's amounts: add the surcharge, take off the discounts, add the tax, divide by the units."""
        filled = self._filled_cells(cells)
        try:
            self._set_amounts(row, filled)
        except _InvalidAdjustment as invalid:
            code = CellCode.BOOLEAN_INVALID if invalid.name == Adjustment.ON_SALE else QuestionCode.ADJUSTMENT_INVALID
            self._fail(row, code, invalid.name, cells)
        if row.sku.get("price") is None and not row.errors:
            # Without a price, a tax rate or a pack size is harmless, but a discount or a surcharge would be lost.
            changes = (name for name in (Adjustment.SURCHARGE, *DISCOUNTS) if name in filled)
            if ignored := next((name for name in changes if re.search("[1-9]", clean_text(filled[name]))), None):
                self._fail(row, QuestionCode.ADJUSTMENT_WITHOUT_PRICE, ignored, cells)

    def _filled_cells(self, cells: Sequence[Cell]) -> dict[Adjustment, Cell]:
        return {name: cells[index] for name, index in self._columns.items() if _is_filled(clean_text(cells[index]))}

    def _fail(self, row: SourceRow, code: Code, name: str, cells: Sequence[Cell]) -> None:
        index = next(iter(self._reading.columns_of(name)), 0)
        value, header = excerpt(clean_text(cells[index])), self._reading.headers[index]
        row.problems.append(code.error(str(name), value=value, column=header))

    def _set_amounts(self, row: SourceRow, filled: dict[Adjustment, Cell]) -> None:
        amounts = {name: Decimal(text) for name in AMOUNTS if (text := row.sku.get(name)) and Decimal(text)}
        original = dict(amounts)
        if amounts and Adjustment.SURCHARGE in filled:
            surcharge, units = self._number(filled, Adjustment.SURCHARGE)
            amounts = {name: amount + surcharge for name, amount in amounts.items()}
            if not all(map(currencies_of, units)) or min(amounts.values()) <= 0:
                raise _InvalidAdjustment(Adjustment.SURCHARGE)
        if self._is_sale_off(row, filled):
            amounts.pop("sale_price", None)
            row.sku |= {"sale_price": None, "sale_from": None, "sale_until": None}
        elif "price" in amounts and "sale_price" not in amounts and (names := [n for n in DISCOUNTS if n in filled]):
            reduced = amounts["price"]
            for name in names:
                reduced = self._apply_discount(reduced, filled, name)
            if reduced < amounts["price"]:
                amounts["sale_price"] = reduced
            else:
                row.sku["sale_price"] = None
        if not amounts:
            return
        tax, pack_size = self._tax(filled), self._pack_size(filled)
        places = get_currency_precision(row.sku.get("currency") or "USD")
        for field, amount in amounts.items():
            taxed = amount * (1 + tax) if field in self._taxed else amount
            if taxed == original.get(field) and pack_size == 1:
                continue
            # The pack's price is rounded to the currency's decimals. One unit may cost a fraction of a cent.
            pack_price = taxed if taxed == original.get(field) else round_half_up(taxed, places)
            result = round_half_up(pack_price / pack_size, PLACES)
            if not 0 < result < MAX_AMOUNT:
                raise _InvalidAdjustment(field if field in original else "price")
            row.sku[field] = decimal_text(result)

    def _is_sale_off(self, row: SourceRow, filled: dict[Adjustment, Cell]) -> bool:
        if Adjustment.ON_SALE in filled:
            return not _flag(filled, Adjustment.ON_SALE)
        offers_sale = bool(row.sku.get("sale_price")) or any(name in filled for name in DISCOUNTS)
        return Adjustment.ON_SALE in self._columns and offers_sale  # an empty cell is an unticked box

    def _apply_discount(self, price: Decimal, filled: dict[Adjustment, Cell], name: Adjustment) -> Decimal:
        value, units = self._number(filled, name)
        if name == Adjustment.DISCOUNT_FACTOR:
            # 8.5折 and 85折 both mean that buyers pay 85%.
            is_tenths = units == ["折"] or (not units and 1 < value <= 10)
            share = value / 100 if value > 10 else value / 10 if is_tenths else value or Decimal(1)
            is_valid = units in ([], ["折"]) or (units == ["%"] and value > 10)
            reduced = price * share
        elif units == ["%"] or (name == Adjustment.DISCOUNT_PERCENT and not units):
            # A bare 0.25 is as likely to mean 25% as a quarter of one percent.
            reduced, is_valid = price * (1 - abs(value) / 100), bool(units) or not 0 < abs(value) < 1
        elif name == Adjustment.DISCOUNT_FRACTION:
            reduced, is_valid = price * (1 - abs(value)), not units
        else:
            reduced, is_valid = price - abs(value), all(map(currencies_of, units))
        if not is_valid or not 0 < reduced <= price:
            raise _InvalidAdjustment(name)
        return reduced

    def _tax(self, filled: dict[Adjustment, Cell]) -> Decimal:
        if Adjustment.TAX_RATE not in filled:
            if self._choices.add_tax is None and Adjustment.TAX_RATE in self._columns:
                raise _InvalidAdjustment(Adjustment.TAX_RATE)
            return (self._choices.add_tax or Decimal(0)) / 100
        value, units = self._number(filled, Adjustment.TAX_RATE)
        if units not in ([], ["%"]) or not 0 <= value <= 100:
            raise _InvalidAdjustment(Adjustment.TAX_RATE)
        return value if value < 1 and not units else value / 100

    def _pack_size(self, filled: dict[Adjustment, Cell]) -> Decimal:
        if Adjustment.PACK_SIZE not in filled:
            return Decimal(self._choices.price_per or 1)
        cell = filled[Adjustment.PACK_SIZE]
        units = number_of(cell) or pack_size_of(clean_text(cell), self._mark(Adjustment.PACK_SIZE))
        if not units or units < 1:
            raise _InvalidAdjustment(Adjustment.PACK_SIZE)
        return units

    def _number(self, filled: dict[Adjustment, Cell], name: Adjustment) -> tuple[Decimal, list[str]]:
        """Return the number in an adjustment's cell, and the signs or words around it."""
        value, units = number_of(filled[name]), []
        if value is None and (number := parse_number(clean_text(filled[name]))):
            value, units = number.value(self._mark(name)), [word.lower().removesuffix(" off") for word in number.words]
        if value is None or abs(value) >= MAX_AMOUNT:
            raise _InvalidAdjustment(name)
        return value, units

    def _mark(self, name: Adjustment) -> str | None:
        return self._reading.marks[self._columns[name]] if self._reading.marks else None


def _is_filled(text: str) -> bool:
    return bool(text) and text.lower() not in words.PLACEHOLDERS and text.lower() != KEEP


def _flag(filled: dict[Adjustment, Cell], name: Adjustment) -> bool:
    flag = flag_of(clean_text(filled[name]))
    if flag is None:
        raise _InvalidAdjustment(name)
    return flag
