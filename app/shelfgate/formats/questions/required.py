"""Questions about the key, the title and the price when no column was found for them, with the likely columns."""

from collections.abc import Callable, Iterable, Sequence

from shelfgate.errors import Code, FileCode, QuestionCode, RowCode
from shelfgate.formats.cells import Cell, excerpt, plain
from shelfgate.formats.dialects import header_words as says
from shelfgate.formats.dialects.synonyms import SCALE_WORD
from shelfgate.formats.fields import CORE
from shelfgate.formats.questions.columns import ColumnValues, is_amount, is_marked_amount
from shelfgate.formats.types import Question, Reading
from shelfgate.formats.values.dates import parse_date
from shelfgate.formats.values.words import yes_or_no
from shelfgate.i18n import _

_MOST_OFFERED = 5
# A column that feeds one of these fields may really hold the field that is missing.
_MISTAKEN_FOR = {"sku": {"gtin", "mpn"}, "title": {"description"}, "price": {"compare_at_price", "sale_price"}}

Rows = Sequence[Sequence[Cell]]


def listed(names: Iterable[str]) -> str:
    return excerpt(", ".join(f"“{excerpt(name, 40)}”" for name in names), 600)


def column_values(reading: Reading, rows: Rows, index: int) -> ColumnValues:
    return ColumnValues(reading.headers[index], dict.fromkeys(filter(None, (plain(row[index]) for row in rows)), ""))


def key_question(reading: Reading, rows: Rows) -> Question:
    return _question(FileCode.KEY_COLUMN_NEEDED, "sku", _as_key, reading, rows)


def columns_question(reading: Reading, rows: Rows) -> Question:
    """For a sheet of which only the key is read."""
    answers = [
        (value, f"{_(CORE[name].label)} · {label}")
        for name, score in (("title", _as_title), ("price", _as_price))
        for value, label in _likely(name, score, reading, rows)
    ]
    return Question(FileCode.COLUMNS_NEEDED.error(columns=listed(reading.headers)), "mapping", tuple(answers))


def questions_for_new_rows(reading: Reading, rows: Rows) -> dict[str, Question]:
    """What to ask if planning finds that the rows are new, by the error with which they would fail."""
    needs = (
        (RowCode.TITLE_MISSING, QuestionCode.TITLE_COLUMN_NEEDED, "title", _as_title),
        (RowCode.PRICE_MISSING, QuestionCode.PRICE_COLUMN_NEEDED, "price", _as_price),
    )
    return {
        error.name: _question(code, name, score, reading, rows)
        for error, code, name, score in needs
        if not reading.columns_of(name)
    }


def likely_prices(reading: Reading, rows: Rows) -> list[tuple[str, str]]:
    return _likely("price", _as_price, reading, rows)


def _question(code: Code, name: str, score: Callable[[ColumnValues], float], reading: Reading, rows: Rows) -> Question:
    problem = code.error(name, columns=listed(reading.headers))
    return Question(problem, "mapping", tuple(_likely(name, score, reading, rows)))


def _likely(name: str, score: Callable[[ColumnValues], float], reading: Reading, rows: Rows) -> list[tuple[str, str]]:
    free = (i for i in range(len(reading.headers)) if set(reading.fields_of(i)) <= _MISTAKEN_FOR[name])
    columns = [column for index in free if (column := column_values(reading, rows, index)).prices]
    # A key or a title differs from row to row, and so, mostly, does a price.
    scores = [(score(column) * (1 + len(column.prices) / len(rows)), column) for column in columns]
    best = sorted((pair for pair in scores if pair[0]), key=lambda pair: -pair[0])
    if name == "sku":
        best = [pair for pair in best if len(pair[1].prices) > len(rows) / 2] or best
    return [column.offer(name) for _, column in best[:_MOST_OFFERED]]


def _is_label(text: str) -> bool:
    return yes_or_no(text) is None and not parse_date(text) and "://" not in text and "<" not in text


def _as_key(column: ColumnValues) -> float:
    if any(map(column.says, (says.PRICE, says.COST, says.DISCOUNT, says.TAX))) and column.mostly(is_amount):
        return 0
    if not column.mostly(
        lambda text: len(text) <= 64 and (text.isdigit() or (_is_label(text) and not is_amount(text)))
    ):
        return 0
    return 1 + column.mostly(lambda text: " " not in text) + column.mostly(_has_letters_and_digits)


def _has_letters_and_digits(text: str) -> bool:
    return any(map(str.isalpha, text)) and any(map(str.isdigit, text))


def _as_title(column: ColumnValues) -> float:
    if not column.mostly(lambda t: _is_label(t) and len(t) <= 255 and any(map(str.isalpha, t)) and not is_amount(t)):
        return 0
    return 1 + column.mostly(lambda text: " " in text or not _has_letters_and_digits(text))


def _as_price(column: ColumnValues) -> float:
    is_other = column.says(says.COST) or column.says(says.DIFFERENCE) or SCALE_WORD.search(column.header.lower())
    if is_other or not column.mostly(is_amount) or not 0 < max(column.numbers) < 10**9:
        return 0
    has_decimals = any(number % 1 for number in column.numbers) or column.mostly(lambda text: not text.isdigit())
    is_named = column.says(says.PRICE) and not column.says(says.COST_OR_PRICE)
    score = 1 + has_decimals + 2 * column.mostly(is_marked_amount) + 4 * is_named
    return score / 4 if column.says(says.MEASURE) or column.says(says.STOCK) else score
