"""Codes that a spreadsheet program has turned into dates before the sheet was saved as text."""

import re

from shelfgate.formats.values.dates import parse_date

_MONTH = r"(?P<month>[^\W\d_]{3,5})\.?"
_WITH_MONTH_NAME = (re.compile(rf"\d\d?(?:-|\. ?| ){_MONTH}(?:[- .]\d\d(?:\d\d)?)?"), re.compile(rf"{_MONTH}[- .]\d\d"))
_IN_DIGITS = re.compile(r"\d\d?/\d\d?/\d\d|\d\d?([-/.])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([-/])\d\d?\2\d\d?")
_IN_CHINESE = re.compile(r"(?:\d{4}年)?\d\d?月\d\d?日|\d{4}年\d\d?月")


def looks_like_date(code: str) -> bool:
    """Whether a code looks like `11-Jun`, `Jun-11` or `6/11/2026`. No program writes a date as `MAR-01`."""
    if len(code) > 19 or (code.isalnum() and code.isascii()):
        return False
    if match := _WITH_MONTH_NAME[0].fullmatch(code) or _WITH_MONTH_NAME[1].fullmatch(code):
        return not match["month"].isupper() and parse_date(f"1 {match['month']} 2000") is not None
    day = code.removesuffix(" 00:00:00").removesuffix(" 0:00")
    return bool(_IN_CHINESE.fullmatch(code) or (_IN_DIGITS.fullmatch(day) and parse_date(day)))
