"""Whether a column that is left unread could change what a buyer pays, sees or can buy.

Each rule looks at the header and at the values, and the first that applies asks its question.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from shelfgate.errors import QuestionCode
from shelfgate.formats.adjustments import flag_of, pack_size_of
from shelfgate.formats.dialects import header_words as says
from shelfgate.formats.dialects.generic import field_in_language, field_resembling, is_foreign, synonym_of
from shelfgate.formats.dialects.synonyms import SCALE_WORD
from shelfgate.formats.fields import AMOUNTS, CORE, DISCOUNTS, Adjustment
from shelfgate.formats.questions.columns import ColumnValues, is_amount, is_marked_amount, number_in
from shelfgate.formats.types import Question
from shelfgate.formats.values import words
from shelfgate.formats.values.currency import currencies_of
from shelfgate.formats.values.dates import parse_date

_DATE_INSIDE = re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|^\d\d?\.\d\d?\. ?[-–]")
# A period in words: a month's name beside a number, or a calendar week.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mär|mai|okt|dez|fév|avr|aoû|déc|ene|abr|ago|dic)\w{0,6}"
_PERIOD = re.compile(rf"\d\.? ?{_MONTH}\b|\b{_MONTH}\.? \d|\b(?:kw|cw|wk|week) ?\d|\d月\d", re.IGNORECASE)
_COUNT_HEADER = re.compile(r"^(?:qty|quantity|menge|quantite|cantidad) (?!per |of |sold|order|min|max|break|step)")
_TWO_DECIMALS = re.compile(r"[.,]\d\d$")
_PERCENTAGE = re.compile(r"[-+]?[\d.,]+ ?[%％](?: off)?", re.IGNORECASE)
_PER_SEVERAL = re.compile(r"(?:per|pro|je|par|por|за|/|每) ?\d", re.IGNORECASE)
_UNIT_HEADER = re.compile(r"\bunit|uom|einheit|unidad|\bед|单位|單位|^me$")
_VISIBILITY = re.compile(
    "visib|sichtbar|zichtbaar|published|publication stat|life ?cycle|(?:sale|listing|web|shop) ?status|видимость|可见"
)
_LAUNCH = re.compile(
    "launch|embargo|go live|(?:available|online|visible|publish|sell) (?:from|until)|(?:verfugbar|lieferbar) ab"
    "|disponible (?:a partir|desde)|上架(?:时间|日期)|开售"
)
_INCLUDED = re.compile("in[ck]l|enthalten|compris|включ|含")
_STATUS = re.compile("status|visib")
_SELLABLE = re.compile("for sale|sale ok")
# Under these headers, 0 and 1 are numbers and not a yes or a no.
_NUMBERS = (says.MEASURE, says.COST, says.NOT_FOR_BUYERS, says.PACK, says.PRICE_UNIT, says.STOCK, says.DIFFERENCE)
_MOST_STATUS_WORDS = 8


@dataclass(frozen=True)
class SheetFacts:
    """What is read from the sheet, against which an unread column is judged."""

    fed: frozenset[str]  # the fields and adjustments that have a column
    price_header: str  # empty if no column is the price
    currency: str | None  # the one that the user expects
    has_sale: bool = False  # a sale price or a discount, read or asked about
    adds_tax: bool = False

    def if_priced(self, *targets: str) -> list[str]:
        """Adjustments can be offered only if there is a price to apply them to."""
        return [target for target in targets if self.price_header and target not in self.fed]


def question_about(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    if not column.prices:
        return None
    rules = (_qualified_header, _dates, _price_adjustment, _flag, _status_words, _amount, _resembling_header)
    return next(filter(None, (rule(column, sheet) for rule in (*rules, _currency_codes))), None)


def _qualified_header(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    if name := field_in_language(column.header):
        return column.ask(QuestionCode.HEADER_NAMES_LANGUAGE, [name], name=name)
    name = synonym_of(column.header) or ("price" if column.says(says.PRICE) else None)
    if name in AMOUNTS and is_foreign(column.header, sheet.currency) and not _is_not_for_buyers(column):
        return column.ask(QuestionCode.HEADER_NAMES_CURRENCY, [name], currency=sheet.currency)
    return None


def _dates(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    is_about_sale = column.says(says.SALE) or column.says(says.DISCOUNT)
    has_end_word = column.says(says.START) or column.says(says.END)
    are_dates = column.mostly(lambda text: parse_date(text) or _DATE_INSIDE.search(text))
    are_dates = are_dates or (sheet.has_sale and column.mostly(lambda text: len(text) < 50 and _PERIOD.search(text)))
    if not (are_dates or (is_about_sale and has_end_word)) or column.says(says.RECORD_DATE):
        return None
    ends = [name for name in ("sale_from", "sale_until") if name not in sheet.fed]
    if column.says(says.START) != column.says(says.END):
        ends = [name for name in ends if (name == "sale_from") == column.says(says.START)]
    if ends and (sheet.has_sale or (is_about_sale and sheet.price_header)):
        return column.ask(QuestionCode.PRICE_DATE_COLUMN, ends)
    if sheet.price_header and (column.says(says.EFFECTIVE) or (column.says(says.PRICE) and has_end_word)):
        return column.ask(QuestionCode.PRICE_DATE_COLUMN, [] if column.says(says.START) else ["price_valid_until"])
    if column.says(_LAUNCH):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, [])
    return None


def _price_adjustment(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    """A discount, a surcharge, a tax or a pack size."""
    if (_is_not_for_buyers(column) and not is_tax(column)) or column.mostly(parse_date):
        return None
    if _is_pack_size(column) and sheet.price_header:
        packs = {text: price for text, price in column.prices.items() if pack_size_of(text, ".") != 1}
        return replace(column, prices=packs).ask(QuestionCode.PACK_SIZE_COLUMN, sheet.if_priced(Adjustment.PACK_SIZE))
    if not any(re.search("[1-9]", text) for text in column.prices) or set(column.prices) == {"0", "1"}:
        return None
    are_percentages = column.mostly(_PERCENTAGE.fullmatch) or ("%" in column.header and bool(column.numbers))
    if column.says(says.DISCOUNT) and not column.says(says.PRICE):
        return column.ask(QuestionCode.DISCOUNT_COLUMN, _discounts(column, sheet, are_percentages))
    if not column.numbers:
        return None
    is_signed = column.mostly(lambda text: text[0] in "+-" or not number_in(text)) and column.mostly(is_amount)
    if column.says(says.DIFFERENCE) or (is_signed and _could_be_money(column)):
        return column.ask(QuestionCode.PRICE_DIFFERENCE_COLUMN, sheet.if_priced(Adjustment.SURCHARGE))
    if is_tax(column):
        if sheet.adds_tax or says.is_gross(sheet.price_header) or not sheet.price_header:
            return None
        return column.ask(QuestionCode.TAX_COLUMN, tax_targets(column))
    if are_percentages and not column.says(says.MEASURE):
        targets = [*_discounts(column, sheet, are_percentages), *sheet.if_priced(Adjustment.TAX_RATE)]
        return column.ask(QuestionCode.PERCENTAGE_COLUMN, targets)
    return None


def is_tax(column: ColumnValues) -> bool:
    """Whether the column holds a tax rate or an amount of tax, and not a price with or without it."""
    is_price = column.says(says.PRICE) or says.is_net(column.header) or says.is_gross(column.header)
    is_figure = any(number not in (0, 1) for number in column.numbers) and max(column.numbers) < 10**7
    # A tax code or class is often the rate itself.
    has_rates = bool(column.numbers) and 5 <= max(column.numbers) <= 27 and not column.says(says.COST)
    return column.says(says.TAX) and is_figure and not is_price and (has_rates or not _is_not_for_buyers(column))


def tax_targets(column: ColumnValues) -> list[str]:
    if re.search("amount|betrag|montant|importe|额|額", says.spaced(column.header)):
        return [Adjustment.SURCHARGE]
    is_rate = re.search("%|rate|satz|taux|tipo|ставк|率", says.spaced(column.header) + column.example)
    return [Adjustment.TAX_RATE] if is_rate else [Adjustment.TAX_RATE, Adjustment.SURCHARGE]


def _discounts(column: ColumnValues, sheet: SheetFacts, are_percentages: bool) -> list[str]:
    """The readings of a discount that its values allow, the likeliest first."""
    header, largest = says.spaced(column.header), max(map(abs, column.numbers), default=Decimal(0))
    if not column.numbers:
        return []
    if any("折" in text for text in column.prices):
        return sheet.if_priced(Adjustment.DISCOUNT_FACTOR)
    if largest <= 1 and not column.mostly(_PERCENTAGE.fullmatch):
        return sheet.if_priced(Adjustment.DISCOUNT_FRACTION, Adjustment.DISCOUNT_FACTOR, Adjustment.DISCOUNT_AMOUNT)
    if are_percentages or re.search("percent|pct|prozent|pourcent|porcent|процент", header):
        return sheet.if_priced(Adjustment.DISCOUNT_PERCENT)
    shares = [Adjustment.DISCOUNT_FACTOR] * ("折" in header) + [Adjustment.DISCOUNT_PERCENT]
    may_be_share = largest < 100 and not column.mostly(is_marked_amount)
    return sheet.if_priced(*(shares if may_be_share else ()), Adjustment.DISCOUNT_AMOUNT, "sale_price")


def _is_pack_size(column: ColumnValues) -> bool:
    sizes = [pack_size_of(text, ".") for text in column.prices]
    if column.says(says.PRICE_UNIT) and not column.mostly(_TWO_DECIMALS.search):
        return any(size != 1 for size in sizes)
    if column.says(says.PRICE) or not any(size and size > 1 for size in sizes):
        return False
    if column.says(says.PACK) or column.says(_UNIT_HEADER) or any(map(_PER_SEVERAL.match, column.prices)):
        return not re.search("weight|gewicht|poids|peso|вес|重|sold$|stock|order", says.spaced(column.header))
    are_powers_of_ten = set(sizes) <= {1, 10, 100, 1000} and 1 in sizes
    return are_powers_of_ten and not column.says(says.MEASURE) and not column.says(says.STOCK)


def _flag(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    """A column of yes and no."""
    if sum(flag_of(text) is not None for text in column.prices) < len(column.prices) / 2:
        return None
    if column.says(says.TAX) and column.says(_INCLUDED) and False in map(flag_of, column.prices):
        return None if sheet.adds_tax else column.ask(QuestionCode.TAX_COLUMN, [])
    if column.says(says.ATTRIBUTE_FLAG):
        return None
    if column.mostly(str.isdigit) and column.says(says.NOT_FOR_BUYERS) and not column.says(_STATUS):
        return None
    if sheet.has_sale and (column.says(says.SALE) or column.says(says.DISCOUNT)) and not column.says(_SELLABLE):
        return column.ask(QuestionCode.SALE_SWITCH_COLUMN, [Adjustment.ON_SALE])
    if column.says(says.HIDDEN):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, [Adjustment.HIDDEN])
    if column.says(says.SOLD_OUT):
        is_ever = any(map(flag_of, column.prices))
        return column.ask(QuestionCode.VISIBILITY_COLUMN, [Adjustment.SOLD_OUT]) if is_ever else None
    if column.says(says.AVAILABLE):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, ["availability", "status"])
    if column.says(says.VISIBLE):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, ["status"])
    is_number = column.mostly(str.isdigit) and any(map(column.says, _NUMBERS))
    is_flag = all(flag_of(text) is not None for text in column.prices) and not is_number
    if sheet.has_sale and Adjustment.ON_SALE not in sheet.fed and is_flag:
        return column.ask(QuestionCode.SALE_SWITCH_COLUMN, [Adjustment.ON_SALE, "status"])
    # No list has every word for “published” or “withdrawn”. A lone 0 or 1 is more likely a number.
    is_switch = is_flag and not (column.mostly(str.isdigit) and len(column.prices) == 1)
    if is_switch and sheet.fed.isdisjoint(("status", Adjustment.HIDDEN)) and not _is_not_for_buyers(column):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, ["status", Adjustment.HIDDEN, "availability"])
    return None


def _currency_codes(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    """Codes of another currency than the one that the prices would get."""
    if not sheet.price_header or "currency" in sheet.fed or _is_not_for_buyers(column):
        return None
    others = {text: price for text, price in column.prices.items() if text != sheet.currency}
    if others and all(currencies_of(text) == (text,) for text in column.prices):
        return replace(column, prices=others).ask(QuestionCode.CURRENCY_COLUMN, ["currency"])
    return None


def _status_words(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    """Words such as `draft` or `sold out` under any header, or a few other words under a header about visibility."""
    if len(column.prices) > _MOST_STATUS_WORDS or column.says(says.ATTRIBUTE_FLAG):
        return None
    if column.mostly(lambda text: flag_of(text) is None and words.availability_of(text)):
        is_told = "stock" in sheet.fed and not column.says(says.AVAILABLE)
        if not is_told and "availability" not in sheet.fed:
            return column.ask(QuestionCode.VISIBILITY_COLUMN, ["availability", "status"])
    elif column.mostly(lambda text: flag_of(text) is None and words.status_of(text)) or (
        "status" not in sheet.fed and column.says(_VISIBILITY) and not column.mostly(parse_date)
    ):
        return column.ask(QuestionCode.VISIBILITY_COLUMN, ["status"])
    return None


def _amount(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    """A second amount that could be the selling price."""
    if not any(column.numbers) or _is_not_for_buyers(column):
        return None
    name, is_taxed = synonym_of(column.header), says.is_net(column.header) or says.is_gross(column.header)
    if name == "compare_at_price" or column.says(says.LIST_PRICE):
        return None
    if name in AMOUNTS or column.says(says.PRICE) or (is_taxed and not column.says(says.MEASURE)):
        is_lower = bool(column.ratios) and max(column.ratios) < 1 and not says.is_net(sheet.price_header)
        if says.is_net(column.header) and (is_lower or says.is_gross(sheet.price_header)):
            return None
    elif name or column.says(says.MEASURE) or column.says(says.STOCK) or not _resembles_price(column):
        return None
    if SCALE_WORD.search(column.header.lower()):
        return column.ask(QuestionCode.SECOND_AMOUNT, [])
    others = sheet.if_priced("sale_price", "compare_at_price")
    is_sale = column.says(says.SALE) or column.says(says.DISCOUNT)
    return column.ask(QuestionCode.SECOND_AMOUNT, [*others[:1], "price"] if is_sale else ["price", *others])


def _resembles_price(column: ColumnValues) -> bool:
    """Under a header that tells nothing: a currency sign, or amounts that stay near their rows' prices."""
    if column.mostly(is_marked_amount):
        return True
    if not column.mostly(is_amount) or not column.ratios:
        return False
    if column.mostly(_TWO_DECIMALS.search):
        return sum(1 for ratio in column.ratios if Decimal("0.25") <= ratio <= 4) > len(column.ratios) / 2
    # Whole numbers are often counts or sizes, and in a few rows they may be near the price by chance.
    spread = Decimal(2) if len(column.ratios) > 2 else Decimal("1.4")
    return sum(1 / spread <= ratio <= spread for ratio in column.ratios) >= len(column.ratios) * 0.8


def _resembling_header(column: ColumnValues, sheet: SheetFacts) -> Question | None:
    if _is_not_for_buyers(column) or column.says(says.NOT_THE_STOCK):
        return None
    name = field_resembling(column.header)
    if not name and (column.says(says.STOCK) or column.says(_COUNT_HEADER)):
        name = "stock" if column.mostly(str.isdigit) and set(column.prices) != {"0", "1"} else None
    if (
        name == "status"
        and "publish" in column.header.lower()
        and not column.mostly(lambda text: text.isdigit() or words.status_of(text))
    ):
        return None  # `Publisher` is one letter from `Published`
    if name in CORE and (name in AMOUNTS or name not in sheet.fed) and name not in ("category", "mpn"):
        return column.ask(QuestionCode.HEADER_RESEMBLES_FIELD, [name], name=name)
    return None


def _could_be_money(column: ColumnValues) -> bool:
    has_plus = any(text[0] == "+" and (number_in(text) or 0) < 10**6 for text in column.prices)
    return column.says(says.PRICE) or (has_plus and not column.says(says.MEASURE) and not column.says(says.STOCK))


def _is_not_for_buyers(column: ColumnValues) -> bool:
    return column.says(says.COST) or column.says(says.NOT_FOR_BUYERS)


def suggests_sale(question: Question) -> bool:
    """Whether a question is about a column that could be a sale price or a discount."""
    first = question.answers[0][0].rpartition("=")[2]
    return question.problem.code is QuestionCode.DISCOUNT_COLUMN or first in ("sale_price", *DISCOUNTS)
