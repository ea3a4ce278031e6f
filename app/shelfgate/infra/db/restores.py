"""Numbering in a site that was restored from a backup.

The site that made the backup went on giving out numbers, and so may every earlier restore of it. A restore therefore
continues all numbers above a floor that it takes from the clock, which leaves a gap in each series.
"""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select

from shelfgate.infra.db.tables import site_restore

_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)
# No series grows as fast as the floor. For 300 years it has at most 15 digits, which a spreadsheet or JavaScript keeps.
_TICK = timedelta(microseconds=10)


def floor_at(moment: datetime) -> int:
    return (moment - _EPOCH) // _TICK


def id_floor(conn: Connection) -> int:
    """The floor of the latest restore, or 0."""
    return conn.scalar(select(func.max(site_restore.c.id_floor))) or 0


def next_number(last: int, floor: int) -> int:
    """The number after `last` in a series of versions."""
    return max(last, floor) + 1
