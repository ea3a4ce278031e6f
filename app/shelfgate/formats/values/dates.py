"""Dates and times as people and shops write them."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple

from shelfgate.formats.values.numbers import to_halfwidth

_TIME = re.compile(
    r"(?:T|,? +)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? *([AP]M)?"
    r" *(?:(Z|UTC|GMT)|(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?)?$",
    re.IGNORECASE | re.ASCII,
)
_YEAR_FIRST = re.compile(r"(\d{4}) *[-/.年년] *(\d{1,2}) *[-/.月월] *(\d{1,2}) *[日号일.]?", re.ASCII)
_COMPACT = re.compile(r"(20\d\d)(\d\d)(\d\d)", re.ASCII)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?: ?г\.?)?", re.ASCII)
_FILLERS = {"de", "del", "of", "st", "nd", "rd", "th", "er", "г", "года"}


class ParsedDate(NamedTuple):
    """A date as read day first and month first. An order that gives no real day has None."""

    day_first: date | None
    month_first: date | None
    clock: time | None = None

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.day_first and self.month_first and self.day_first != self.month_first)

    @property
    def implied_notation(self) -> str | None:
        return "mdy" if self.day_first is None else "dmy" if self.month_first is None else None

    def day(self, order: str | None) -> date | None:
        """Return the day in the given order, or None if the date is ambiguous and no order is given."""
        if self.is_ambiguous:
            return {"dmy": self.day_first, "mdy": self.month_first}.get(order or "")
        return self.day_first or self.month_first


def parse_date(text: str) -> ParsedDate | None:
    return _parse(text) if len(text) <= 60 else None


@lru_cache(maxsize=4096)
def _parse(text: str) -> ParsedDate | None:
    text, clock = to_halfwidth(text).removeprefix("'"), None
    if match := _TIME.search(text):
        try:
            text, clock = text[: match.start()], _clock(match)
        except ValueError:
            return None
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        first = second = _day(*match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        first, second = _day(match[4], match[3], match[1]), _day(match[4], match[1], match[3])
        if match[2] == ".":  # wherever dates are written with dots, the day comes first
            second = first
    else:
        first = second = _with_month_name(text)
    return ParsedDate(first, second, clock) if first or second else None


def _clock(match: re.Match[str]) -> time:
    hour, minute, second, fraction, half, utc, sign, hours, minutes = match.groups()
    zone: tzinfo | None = UTC if utc else None
    if sign:
        zone = timezone(timedelta(hours=int(hours), minutes=int(minutes or 0)) * int(sign + "1"))
    full_hour = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    return time(full_hour, int(minute), int(second or 0), int((fraction or "").ljust(6, "0")[:6]), zone)


def _day(year: str, month: str | int, day: str) -> date | None:
    try:
        return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    except ValueError:
        return None


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    return {"sept": 9} | {
        name.lower().rstrip("."): number
        for locale in ("ru", "pt", "it", "nl", "es", "fr", "de", "en")
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=locale).items()
    }


def _with_month_name(text: str) -> date | None:
    numbers = re.findall("[0-9]+", text)
    words = [word for word in re.findall(r"[^\W\d]+", text.lower()) if word not in _FILLERS]
    if len(numbers) != 2 or not 1 <= len(words) <= 2 or words[-1] not in _months():
        return None
    if len(words) == 2 and words[0][:3] not in ("mon", "tue", "wed", "thu", "fri", "sat", "sun"):
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(year, _months()[words[-1]], day) if len(year) in (2, 4) and len(day) <= 2 else None


def moment_text(day: date, clock: time | None, zone: tzinfo, *, is_end: bool) -> str:
    """Format a day and a time as a document's UTC timestamp. With `is_end`, a whole day ends at the next midnight.

    Programs write a bare day as its midnight, so a midnight without a zone means the whole day.
    """
    if clock is None or (clock.tzinfo is None and clock == time()):
        day, clock = day + timedelta(days=is_end), time()
    moment = datetime.combine(day, clock, clock.tzinfo or zone)
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def split_period(text: str) -> list[str]:
    """Split `start/end` into its two ends. Return an empty list for any other text."""
    parts = text.split("/")
    half = len(parts) // 2
    return ["/".join(parts[:half]).strip(), "/".join(parts[half:]).strip()] if len(parts) in (2, 6) else []
