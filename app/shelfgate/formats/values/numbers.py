"""Parses numbers in any notation. Words around a number are returned to the caller, never dropped."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from shelfgate.model.money import decimal_text

_NARROW = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **{zero + digit: 48 + digit for zero in (0x660, 0x6F0) for digit in range(10)},
    **dict.fromkeys(map(ord, "\xa0\u2007\u2009\u202f\u3000"), 32),
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\ufeff")),
    ord("−"): 45,
    ord("’"): 39,
}
_PARTS = re.compile(
    r"([+-]?)([^0-9+-]*?) *([+-]?)((?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,' ]*[0-9])?)"
    r"(?:([.,])(?:--?|[–—])?)? *([^0-9]*)"
)
_TWO_WAYS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPS = r"[1-9][0-9]{{0,2}}(?P<by>[{0} '])[0-9]{{3}}(?:(?P=by)[0-9]{{3}})*"
_INDIAN_GROUPS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_NOTATIONS = {
    ".": re.compile(rf"(?P<whole>[0-9]*|{_GROUPS.format(',')}|{_INDIAN_GROUPS})(?:\.(?P<part>[0-9]+))?"),
    ",": re.compile(rf"(?P<whole>[0-9]*|{_GROUPS.format('.')})(?:,(?P<part>[0-9]+))?"),
}
OTHER_MARK = {".": ",", ",": "."}


class Number(NamedTuple):
    """A number as read with a decimal point and with a decimal comma. A mark that does not fit has None."""

    by_point: Decimal | None
    by_comma: Decimal | None
    words: tuple[str, ...]  # what stands before and after it: a currency, a unit or something else

    @property
    def is_ambiguous(self) -> bool:
        return self.by_point is not None and self.by_comma is not None and self.by_point != self.by_comma

    @property
    def implied_notation(self) -> str | None:
        """The decimal mark, if the number is well formed with only one."""
        return "," if self.by_point is None else "." if self.by_comma is None else None

    def value(self, mark: str | None) -> Decimal | None:
        """Return the value with the given decimal mark, or None if it is ambiguous and no mark is given."""
        if self.is_ambiguous:
            return {".": self.by_point, ",": self.by_comma}.get(mark or "")
        return self.by_comma if self.by_point is None else self.by_point


def to_halfwidth(text: str) -> str:
    """Convert full-width forms to ASCII. NFKC is not used, since it turns 10² into 102."""
    return text if text.isascii() else text.translate(_NARROW).strip()


def parse_number(text: str) -> Number | None:
    return _parse(text) if len(text) <= 80 else None


@lru_cache(maxsize=16384)
def _parse(text: str) -> Number | None:
    match = _PARTS.fullmatch(to_halfwidth(text).removeprefix("'"))
    if not match or (match[1] and match[3]):
        return None
    sign, digits = match[1] or match[3], match[4]
    values: list[Decimal | None] = []
    for mark, notation in _NOTATIONS.items():
        found = notation.fullmatch(digits)
        # In `1.299,-` the mark is written though the decimals are not.
        if found and not (match[5] and (match[5] != mark or found["part"])):
            whole = re.sub("[^0-9]", "", found["whole"])
            values.append(Decimal(f"{sign}{whole or 0}.{found['part'] or 0}"))
        else:
            values.append(None)
    if values == [None, None]:
        return None
    return Number(values[0], values[1], tuple(word.strip() for word in (match[2], match[6]) if word.strip()))


def unambiguous_text(value: Decimal) -> str:
    """Format a number so that it has only one reading: 1.125 could be over a thousand, but 1.1250 cannot."""
    text = decimal_text(value)
    return text + "0" if _TWO_WAYS.fullmatch(text.lstrip("-")) else text
