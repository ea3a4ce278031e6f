"""Applies a workbook's number formats, which make a number a date, a padded code, a percentage or an amount."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from shelfgate.formats.cells import Cell, cell_text
from shelfgate.formats.values.currency import currencies_of

# Formats that a workbook names by number only. Those from 27 on are the East Asian and Thai ones.
_BUILT_IN = {
    **dict.fromkeys([14, 15, 16, 17, 22, *range(27, 32), 36, *range(50, 59), *range(71, 75), 77, 81], "ymd"),
    **dict.fromkeys([18, 19, 20, 21, 32, 33, 34, 35, 45, 46, 47], "h:mm"),
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([1, 3, 5, 6, 37, 38, 41, 42], "0"),
    **dict.fromkeys([2, 4, 7, 8, 39, 40, 43, 44], "0.00"),
}
_FIXED_POINT = re.compile(r"[ (+-]*(?:[#0?][#0?, ]*)?(?:[#0?]|\.([#0?]+))[ )-]*")
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥￥₹₽])')


class NumberFormat(NamedTuple):
    kind: str  # date, time, percent, padded, amount or fixed
    detail: str = ""  # the padded code's pattern, or the amount's symbol
    places: int | None = None  # the decimals that an amount or a fixed-point number shows


def number_format(number: int, code: str | None) -> NumberFormat | None:
    """Classify a format by its id and code. Return None if it shows a number unchanged."""
    code = (code or _BUILT_IN.get(number, "")).partition(";")[0][:255]
    bare = re.sub("general|standard", "", _LITERAL.sub("", code).lower())
    if re.search("[yd]|mmm", bare):
        return NumberFormat("date")
    if re.search("[hs]", bare):
        return NumberFormat("time")
    if "%" in bare:
        return NumberFormat("percent")
    literal = "".join("".join(groups) for groups in _LITERAL.findall(code)).strip()
    fixed = None if re.search(r"\[[<>=]", code) else _FIXED_POINT.fullmatch(bare)
    places = len(fixed[1] or "") if fixed else None
    # Formats 5 to 8 and 41 to 44 show the currency of whichever computer opens the file.
    if currencies_of(literal) and number not in (5, 6, 7, 8, 41, 42, 43, 44):
        return NumberFormat("amount", literal, places)
    if re.fullmatch(r"0[0 -]*0", bare) and "0" not in literal:
        return NumberFormat("padded", _LITERAL.sub(lambda match: match[1] or match[2] or "", code))
    return None if places is None else NumberFormat("fixed", places=places)


def date_cell(moment: datetime) -> Cell:
    return {"date": moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")}


def number_cell(value: float, cell_format: NumberFormat | None, from_1904: bool = False) -> Cell:
    if not math.isfinite(value):
        return "#NUM!"
    number = int(value) if value.is_integer() and abs(value) < 1e15 else value
    if cell_format is None:
        return number
    if cell_format.kind in ("amount", "fixed"):
        cell: dict[str, Cell] = {"n": number, "symbol": cell_format.detail} if cell_format.detail else {"n": number}
        if cell_format.places is not None and abs(round(value, cell_format.places) - value) > 1e-9:
            cell["places"] = cell_format.places
        return cell if len(cell) > 1 else number
    if cell_format.kind == "percent":
        return cell_text(value * 100) + "%"
    if cell_format.kind == "padded":
        is_code = isinstance(number, int) and number >= 0
        return {"n": number, "text": _pad_digits(str(number), cell_format.detail)} if is_code else number
    epoch = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-30")
    try:
        moment = epoch + timedelta(seconds=round(value * 86400))
    except OverflowError:
        return "#NUM!"
    return moment.time().isoformat() if cell_format.kind == "time" and value < 1 else date_cell(moment)


def _pad_digits(digits: str, pattern: str) -> str:
    places = pattern.count("0")
    digits = digits.zfill(places)
    spare = len(digits) - places
    parts = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return re.sub("0", lambda _: next(parts), pattern)
