"""When to try again."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

DEAD_AFTER = 5  # failures in a row; the tries go on, but someone is told
_PAUSES = (2, 10, 60, 300, 900, 1800, 3600)  # seconds; the last one repeats
_LONGEST_ASKED = 24 * 3600


def retry_time(failures: int, retry_after: str | None, now: datetime) -> datetime:
    """A receiver's `Retry-After` can lengthen the pause, up to a day, but not shorten it."""
    pause = _PAUSES[min(failures, len(_PAUSES)) - 1]
    return now + timedelta(seconds=max(pause, min(_seconds_asked(retry_after or "", now), _LONGEST_ASKED)))


def _seconds_asked(header: str, now: datetime) -> float:
    text = header.strip()
    if text.isascii() and text.isdigit():
        return float(text)
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
