"""A run of whole days in the site's zone."""

from dataclasses import dataclass
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from shelfgate import clock
from shelfgate.errors import ReportCode

LONGEST = 366
LONGEST_BY_DAY = 45
DEFAULT_LENGTH = 14
_EARLIEST = date(2000, 1, 1)


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    @classmethod
    def ending(cls, last: date, length: int) -> "Period":
        return cls(last - timedelta(days=length - 1), last)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def days(self) -> list[date]:
        return [self.first + timedelta(days=n) for n in range(self.length)]

    @property
    def steps(self) -> list["Period"]:
        """The period's days, or its weeks if the days are too many to draw. Only the first week may be short."""
        size = 1 if self.length <= LONGEST_BY_DAY else 7
        ends = self.days[::-size][::-1]
        return [Period(max(self.first, last - timedelta(days=size - 1)), last) for last in ends]

    @property
    def before(self) -> "Period":
        """The period of the same length that ends where this one begins."""
        return Period.ending(self.first - timedelta(days=1), self.length)


def today(zone: ZoneInfo) -> date:
    return clock.now().astimezone(zone).date()


def read_day(field: str, text: str, zone: ZoneInfo) -> date:
    """Parse a day, and refuse one that has not begun."""
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise ReportCode.DAY_INVALID.refusal(field, value=text[:40]) from None
    if not _EARLIEST <= day <= today(zone):
        raise ReportCode.DAY_OUT_OF_RANGE.refusal(field, value=day.isoformat(), today=today(zone).isoformat())
    return day


def read_period(since: str, until: str, zone: ZoneInfo) -> Period:
    """Parse a period. Either end may be left empty."""
    last = read_day("until", until, zone) if until else today(zone)
    period = Period(read_day("since", since, zone), last) if since else Period.ending(last, DEFAULT_LENGTH)
    if not 1 <= period.length <= LONGEST:
        raise ReportCode.PERIOD_INVALID.refusal("since", limit=LONGEST)
    return period
