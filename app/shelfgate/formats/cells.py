"""Raw cells, and the escaping that keeps text from being taken for a formula or a marker.

A cell is a JSON value. Text is a string, and an empty cell the empty string. A workbook also has:

    14.9                            a number
    {"n": 731, "text": "00731"}     a number that its format pads
    {"n": 14.9, "symbol": "€"}      a number that its format marks with a currency
    {"date": "2027-04-03"}          a date, with the time after a space if it has one

Two more exist only until the columns are mapped, when `displayed_values.resolve_cells` converts them to the above:

    {"n": 11.8881, "places": 2}     a number that its format rounds; it may have a symbol too
    {"value": "Photo", "link": …}   any cell, with the address that it links to

A formula error is the text that the spreadsheet program shows for it.
"""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from shelfgate.model.money import decimal_text

Cell = Any

CLEAR = "[clear]"
KEEP = "[keep]"
NO_VALUE = "#NO_VALUE!"  # stands for a formula whose result was not saved
NO_LINK = "#NO_LINK!"  # stands for the target of a link formula that cannot be evaluated
SHOWN_AS = " ≈ "  # separates the price that a cell holds from the one that it shows

_ERROR = re.compile(
    r"#(N/A|NV|N/D|N/B|Н/Д|(?:DIV/0|ДЕЛ/0)!|¡?(?:VALUE|REF|NUM|NULL|SPILL|CALC|ERROR|NO_VALUE|WERT|BEZUG|ZAHL"
    r"|VALEUR|VALOR|NOMBRE|ЗНАЧ|ССЫЛКА|ЧИСЛО)!|¿?(?:NAME|NOM|NOMBRE|ИМЯ)\?|#{4,})"
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_GUARDED_FORMULA = re.compile(rf"'+(?:{_FORMULA.pattern})")
# A spreadsheet program that opens a CSV file drops leading zeros, and shortens long numbers.
_LOSES_DIGITS = re.compile(r"0[0-9]+|[0-9]{12,}|[0-9.,]+[eE]\+?[0-9]+")
_SHORTENED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+|[0-9][.,][0-9]+[eE][0-9]{2}")
_LINE_END = re.compile(r"(?:_x000[dD]_|\r)+\n|_x000[dD]_|[\r\v\f]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def number_of(cell: Cell) -> Decimal | None:
    """Return a number cell's value to the 15 digits that spreadsheet programs keep, or None for another cell."""
    value = cell.get("n") if isinstance(cell, dict) else cell
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return Decimal(value) if isinstance(value, int) else Decimal(f"{value:.15g}")


def round_half_up(amount: Decimal, places: int) -> Decimal:
    """Round as a spreadsheet program does, with halves away from zero."""
    return amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP)


def resize(cells: list[Cell], width: int) -> list[Cell]:
    """Cut the cells to `width`, or pad them with empty ones."""
    return cells[:width] + [""] * (width - len(cells))


def cell_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if is_linked(cell):
        return cell_text(cell["value"])
    if isinstance(cell, dict) and (shown := cell.get("text") or cell.get("date")):
        return str(shown)
    number = number_of(cell)
    if number is None:
        return "" if cell is None else str(cell)
    text = decimal_text(number) if abs(number) < 10**15 else f"{number:.5E}"
    return f"{text} {cell['symbol']}" if isinstance(cell, dict) and "symbol" in cell else text


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_linked(cell: Cell) -> bool:
    return type(cell) is dict and "link" in cell


def is_error(text: str) -> bool:
    return _ERROR.fullmatch(text) is not None


def is_formula(text: str) -> bool:
    return _FORMULA.match(text) is not None


def is_shortened(text: str) -> bool:
    """Whether a text is a long code that a spreadsheet program has shortened, such as 2.00001E+12."""
    return _SHORTENED.fullmatch(text) is not None


def loses_digits(text: str) -> bool:
    return _LOSES_DIGITS.fullmatch(text) is not None


def clean(text: str) -> str:
    """Trim a text, normalise its line ends, and remove control characters and an apostrophe before a formula."""
    if not text.isprintable() or "_x000" in text:
        text = _LINE_END.sub("\n", _CONTROL.sub("", text))
    text = text.strip()
    return text[1:].strip() if text[:1] == "'" and _GUARDED_FORMULA.match(text) else text


def clean_text(cell: Cell) -> str:
    return clean(cell if type(cell) is str else cell_text(cell))


def escape_formula(text: str) -> str:
    """Escape text for a CSV cell so that no spreadsheet program runs it as a formula. `clean` undoes this."""
    return "'" + text if is_formula(text) else text


def _would_be_misread(text: str) -> bool:
    core = text.lstrip("'")
    return clean(core) != core or core.lower() in (CLEAR, KEEP) or is_error(core) or is_shortened(core)


def protect(text: str, *, typed_cells: bool) -> str:
    """Escape text for an export so that it is imported unchanged. `is_protected` recognises the result.

    With `typed_cells`, as in a workbook, formulas and digits stay text without escaping.
    """
    core = text.lstrip("'")
    at_risk = is_formula(core) or loses_digits(core)
    return "'" + text if _would_be_misread(text) or (at_risk and (core != text or not typed_cells)) else text


def is_protected(text: str) -> bool:
    """Whether an exported cell was escaped by `protect`: an apostrophe followed by the exact text."""
    core = text.lstrip("'")
    return core != text and (_would_be_misread(core) or is_formula(core) or loses_digits(core))


def excerpt(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
