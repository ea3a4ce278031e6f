"""Asks about an unread column that could change what a buyer pays, sees or can buy.

Each rule looks at the header and at the values, and the first that applies asks its question.
"""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

from shelfgate.errors import QuestionCode
from shelfgate.formats.adjustments import flag_of, pack_size_of
from shelfgate.formats.dialects import keywords
from shelfgate.formats.dialects.generic import field_in_language, field_resembling, has_other_currency, synonym_of
from shelfgate.formats.dialects.synonyms import is_scaled
from shelfgate.formats.fields import AMOUNTS, CORE, DISCOUNTS, Adjustment
from shelfgate.formats.questions.columns import ColumnValues, number_in
from shelfgate.formats.types import Question
from shelfgate.formats.values import words
from shelfgate.formats.values.currency import currencies_of, is_amount, is_marked_amount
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
_MAX_STATUS_WORDS = 8


@dataclass(frozen=True)
class SheetSummary:
    """What is already read from the sheet, against which an unread column is judged."""

    mapped: frozenset[str]  # the fields and adjustments that have a column
    price_header: str  # empty if no column is the price
    currency: str | None  # the one that the user expects
    has_sale: bool = False  # a sale price or a discount, read or asked about
    adds_tax: bool = False

    def targets(self, *targets: str) -> list[str]:
        """Return the targets that have no column yet, or none if there is no price to apply them to."""
        return [target for target in targets if self.price_header and target not in self.mapped]


def question_about(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    if not column.values:
        return None
    rules = (_ask_header, _ask_dates, _ask_adjustment, _ask_flag, _ask_status, _ask_amount, _ask_typo, _ask_currency)
    return next(filter(None, (rule(column, sheet) for rule in rules)), None)


def _ask_header(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    if name := field_in_language(column.header):
        return column.question(QuestionCode.HEADER_NAMES_LANGUAGE, [name], name=name)
    name = synonym_of(column.header) or ("price" if column.matches(keywords.PRICE) else None)
    if name in AMOUNTS and has_other_currency(column.header, sheet.currency) and not _is_not_for_buyers(column):
        return column.question(QuestionCode.HEADER_NAMES_CURRENCY, [name], currency=sheet.currency)
    return None


def _ask_dates(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    is_about_sale = column.matches(keywords.SALE, keywords.DISCOUNT)
    has_end_word = column.matches(keywords.START, keywords.END)
    are_dates = column.mostly(lambda text: parse_date(text) or _DATE_INSIDE.search(text))
    are_dates = are_dates or (sheet.has_sale and column.mostly(lambda text: len(text) < 50 and _PERIOD.search(text)))
    if not (are_dates or (is_about_sale and has_end_word)) or column.matches(keywords.RECORD_DATE):
        return None
    ends = [name for name in ("sale_from", "sale_until") if name not in sheet.mapped]
    if column.matches(keywords.START) != column.matches(keywords.END):
        ends = [name for name in ends if (name == "sale_from") == column.matches(keywords.START)]
    if ends and (sheet.has_sale or (is_about_sale and sheet.price_header)):
        return column.question(QuestionCode.PRICE_DATE_COLUMN, ends)
    if sheet.price_header and (column.matches(keywords.EFFECTIVE) or (column.matches(keywords.PRICE) and has_end_word)):
        targets = [] if column.matches(keywords.START) else ["price_valid_until"]
        return column.question(QuestionCode.PRICE_DATE_COLUMN, targets)
    if column.matches(_LAUNCH):
        return column.question(QuestionCode.VISIBILITY_COLUMN, [])
    return None


def _ask_adjustment(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    """Ask about a column that looks like a discount, a surcharge, a tax or a pack size."""
    if (_is_not_for_buyers(column) and not is_tax(column)) or column.mostly(parse_date):
        return None
    if _is_pack_size(column) and sheet.price_header:
        packs = {text: price for text, price in column.values.items() if pack_size_of(text, ".") != 1}
        column = replace(column, values=packs)
        return column.question(QuestionCode.PACK_SIZE_COLUMN, sheet.targets(Adjustment.PACK_SIZE))
    if not any(re.search("[1-9]", text) for text in column.values) or set(column.values) == {"0", "1"}:
        return None
    are_percentages = column.mostly(_PERCENTAGE.fullmatch) or ("%" in column.header and bool(column.numbers))
    if column.matches(keywords.DISCOUNT) and not column.matches(keywords.PRICE):
        return column.question(QuestionCode.DISCOUNT_COLUMN, _discounts(column, sheet, are_percentages))
    if not column.numbers:
        return None
    is_signed = column.mostly(lambda text: text[0] in "+-" or not number_in(text)) and column.mostly(is_amount)
    if column.matches(keywords.DIFFERENCE) or (is_signed and _could_be_money(column)):
        return column.question(QuestionCode.PRICE_DIFFERENCE_COLUMN, sheet.targets(Adjustment.SURCHARGE))
    if is_tax(column):
        if sheet.adds_tax or keywords.is_gross(sheet.price_header) or not sheet.price_header:
            return None
        return column.question(QuestionCode.TAX_COLUMN, tax_targets(column))
    if are_percentages and not column.matches(keywords.MEASURE):
        targets = [*_discounts(column, sheet, are_percentages), *sheet.targets(Adjustment.TAX_RATE)]
        return column.question(QuestionCode.PERCENTAGE_COLUMN, targets)
    return None


def is_tax(column: ColumnValues) -> bool:
    """Whether the column holds a tax rate or an amount of tax, and not a price with or without it."""
    is_price = column.matches(keywords.PRICE, keywords.WITHOUT_TAX, keywords.WITH_TAX)
    is_figure = any(number not in (0, 1) for number in column.numbers) and max(column.numbers) < 10**7
    # A tax code or class is often the rate itself.
    has_rates = bool(column.numbers) and 5 <= max(column.numbers) <= 27 and not column.matches(keywords.COST)
    return column.matches(keywords.TAX) and is_figure and not is_price and (has_rates or not _is_not_for_buyers(column))


def tax_targets(column: ColumnValues) -> list[str]:
    if re.search("amount|betrag|montant|importe|额|額", keywords.spaced(column.header)):
        return [Adjustment.SURCHARGE]
    is_rate = re.search("%|rate|satz|taux|tipo|ставк|率", keywords.spaced(column.header) + column.example)
    return [Adjustment.TAX_RATE] if is_rate else [Adjustment.TAX_RATE, Adjustment.SURCHARGE]


def _discounts(column: ColumnValues, sheet: SheetSummary, are_percentages: bool) -> list[str]:
    """Return the discount targets that fit the column's values, the likeliest first."""
    if not column.numbers:
        return []
    header, largest = keywords.spaced(column.header), max(map(abs, column.numbers))
    if any("折" in text for text in column.values):
        return sheet.targets(Adjustment.DISCOUNT_FACTOR)
    if largest <= 1 and not column.mostly(_PERCENTAGE.fullmatch):
        return sheet.targets(Adjustment.DISCOUNT_FRACTION, Adjustment.DISCOUNT_FACTOR, Adjustment.DISCOUNT_AMOUNT)
    if are_percentages or re.search("percent|pct|prozent|pourcent|porcent|процент", header):
        return sheet.targets(Adjustment.DISCOUNT_PERCENT)
    shares = [Adjustment.DISCOUNT_FACTOR] * ("折" in header) + [Adjustment.DISCOUNT_PERCENT]
    may_be_share = largest < 100 and not column.mostly(is_marked_amount)
    return sheet.targets(*(shares if may_be_share else ()), Adjustment.DISCOUNT_AMOUNT, "sale_price")


def _is_pack_size(column: ColumnValues) -> bool:
    sizes = [pack_size_of(text, ".") for text in column.values]
    if column.matches(keywords.PRICE_UNIT) and not column.mostly(_TWO_DECIMALS.search):
        return any(size != 1 for size in sizes)
    if column.matches(keywords.PRICE) or not any(size and size > 1 for size in sizes):
        return False
    if column.matches(keywords.PACK, _UNIT_HEADER) or any(map(_PER_SEVERAL.match, column.values)):
        return not re.search("weight|gewicht|poids|peso|вес|重|sold$|stock|order", keywords.spaced(column.header))
    are_powers_of_ten = set(sizes) <= {1, 10, 100, 1000} and 1 in sizes
    return are_powers_of_ten and not column.matches(keywords.MEASURE, keywords.STOCK)


def _ask_flag(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    """Ask about a yes-or-no column that could switch a sale, visibility or availability."""
    if sum(flag_of(text) is not None for text in column.values) < len(column.values) / 2:
        return None
    if column.matches(keywords.TAX) and column.matches(_INCLUDED) and False in map(flag_of, column.values):
        return None if sheet.adds_tax else column.question(QuestionCode.TAX_COLUMN, [])
    if column.matches(keywords.ATTRIBUTE_FLAG):
        return None
    if column.mostly(str.isdigit) and column.matches(keywords.NOT_FOR_BUYERS) and not column.matches(_STATUS):
        return None
    if sheet.has_sale and column.matches(keywords.SALE, keywords.DISCOUNT) and not column.matches(_SELLABLE):
        return column.question(QuestionCode.SALE_SWITCH_COLUMN, [Adjustment.ON_SALE])
    if column.matches(keywords.HIDDEN):
        return column.question(QuestionCode.VISIBILITY_COLUMN, [Adjustment.HIDDEN])
    if column.matches(keywords.SOLD_OUT):
        has_yes = any(map(flag_of, column.values))
        return column.question(QuestionCode.VISIBILITY_COLUMN, [Adjustment.SOLD_OUT]) if has_yes else None
    if column.matches(keywords.AVAILABLE):
        return column.question(QuestionCode.VISIBILITY_COLUMN, ["availability", "status"])
    if column.matches(keywords.VISIBLE):
        return column.question(QuestionCode.VISIBILITY_COLUMN, ["status"])
    # Under these headers, 0 and 1 are numbers and not a yes or a no.
    numeric = (keywords.MEASURE, keywords.PACK, keywords.PRICE_UNIT, keywords.STOCK, keywords.DIFFERENCE)
    is_number = column.mostly(str.isdigit) and (column.matches(*numeric) or _is_not_for_buyers(column))
    is_flag = all(flag_of(text) is not None for text in column.values) and not is_number
    if sheet.has_sale and Adjustment.ON_SALE not in sheet.mapped and is_flag:
        return column.question(QuestionCode.SALE_SWITCH_COLUMN, [Adjustment.ON_SALE, "status"])
    # The keywords miss some words for “published”, so any flag is asked about, except a lone 0 or 1.
    is_switch = is_flag and not (column.mostly(str.isdigit) and len(column.values) == 1)
    if is_switch and sheet.mapped.isdisjoint(("status", Adjustment.HIDDEN)) and not _is_not_for_buyers(column):
        return column.question(QuestionCode.VISIBILITY_COLUMN, ["status", Adjustment.HIDDEN, "availability"])
    return None


def _ask_currency(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    """Ask about a column of currency codes that differ from the currency that the prices would get."""
    if not sheet.price_header or "currency" in sheet.mapped or _is_not_for_buyers(column):
        return None
    others = {text: price for text, price in column.values.items() if text != sheet.currency}
    if others and all(currencies_of(text) == (text,) for text in column.values):
        return replace(column, values=others).question(QuestionCode.CURRENCY_COLUMN, ["currency"])
    return None


def _ask_status(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    """Ask about words such as `draft` or `sold out` under any header, or any words under a visibility header."""
    if len(column.values) > _MAX_STATUS_WORDS or column.matches(keywords.ATTRIBUTE_FLAG):
        return None
    if column.mostly(lambda text: flag_of(text) is None and words.availability_of(text)):
        has_count = "stock" in sheet.mapped and not column.matches(keywords.AVAILABLE)
        if not has_count and "availability" not in sheet.mapped:
            return column.question(QuestionCode.VISIBILITY_COLUMN, ["availability", "status"])
    elif column.mostly(lambda text: flag_of(text) is None and words.status_of(text)) or (
        "status" not in sheet.mapped and column.matches(_VISIBILITY) and not column.mostly(parse_date)
    ):
        return column.question(QuestionCode.VISIBILITY_COLUMN, ["status"])
    return None


def _ask_amount(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    """Ask about a second amount that could be the selling price."""
    if not any(column.numbers) or _is_not_for_buyers(column):
        return None
    name, is_taxed = synonym_of(column.header), column.matches(keywords.WITHOUT_TAX, keywords.WITH_TAX)
    if name == "compare_at_price" or column.matches(keywords.LIST_PRICE):
        return None
    if name in AMOUNTS or column.matches(keywords.PRICE) or (is_taxed and not column.matches(keywords.MEASURE)):
        is_lower = bool(column.ratios) and max(column.ratios) < 1 and not keywords.is_net(sheet.price_header)
        if keywords.is_net(column.header) and (is_lower or keywords.is_gross(sheet.price_header)):
            return None
    elif name or column.matches(keywords.MEASURE, keywords.STOCK) or not _resembles_price(column):
        return None
    if is_scaled(column.header):
        return column.question(QuestionCode.SECOND_AMOUNT, [])
    others = sheet.targets("sale_price", "compare_at_price")
    is_sale = column.matches(keywords.SALE, keywords.DISCOUNT)
    return column.question(QuestionCode.SECOND_AMOUNT, [*others[:1], "price"] if is_sale else ["price", *others])


def _resembles_price(column: ColumnValues) -> bool:
    """Whether the values alone suggest a price: they have a currency sign, or stay near their rows' prices."""
    if column.mostly(is_marked_amount):
        return True
    if not column.mostly(is_amount) or not column.ratios:
        return False
    if column.mostly(_TWO_DECIMALS.search):
        return sum(1 for ratio in column.ratios if Decimal("0.25") <= ratio <= 4) > len(column.ratios) / 2
    # Whole numbers are often counts or sizes, and in a few rows they may be near the price by chance.
    spread = Decimal(2) if len(column.ratios) > 2 else Decimal("1.4")
    return sum(1 / spread <= ratio <= spread for ratio in column.ratios) >= len(column.ratios) * 0.8


def _ask_typo(column: ColumnValues, sheet: SheetSummary) -> Question | None:
    if _is_not_for_buyers(column) or column.matches(keywords.NOT_THE_STOCK):
        return None
    name = field_resembling(column.header)
    if not name and column.matches(keywords.STOCK, _COUNT_HEADER):
        name = "stock" if column.mostly(str.isdigit) and set(column.values) != {"0", "1"} else None
    is_status = column.mostly(lambda text: text.isdigit() or words.status_of(text))
    if name == "status" and "publish" in column.header.lower() and not is_status:
        return None  # `Publisher` is one letter from `Published`
    if name in CORE and (name in AMOUNTS or name not in sheet.mapped) and name not in ("category", "mpn"):
        return column.question(QuestionCode.HEADER_RESEMBLES_FIELD, [name], name=name)
    return None


def _could_be_money(column: ColumnValues) -> bool:
    has_plus = any(text[0] == "+" and (number_in(text) or 0) < 10**6 for text in column.values)
    return column.matches(keywords.PRICE) or (has_plus and not column.matches(keywords.MEASURE, keywords.STOCK))


def _is_not_for_buyers(column: ColumnValues) -> bool:
    return column.matches(keywords.COST, keywords.NOT_FOR_BUYERS)


def suggests_sale(question: Question) -> bool:
    """Whether a question is about a column that could be a sale price or a discount."""
    first = question.answers[0][0].rpartition("=")[2]
    return question.problem.code is QuestionCode.DISCOUNT_COLUMN or first in ("sale_price", *DISCOUNTS)
