"""Counting positions in the log, which skips a range of them at each restore."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, select

from shelfgate.infra.db.tables import site_restore


@dataclass(frozen=True)
class Gaps:
    skipped: tuple[range, ...] = ()  # in ascending order

    @classmethod
    def load(cls, conn: Connection) -> Self:
        query = select(site_restore.c.last_position, site_restore.c.id_floor).order_by(site_restore.c.id_floor)
        return cls(tuple(range(last + 1, floor + 1) for last, floor in conn.execute(query)))

    def count(self, after: int, through: int) -> int:
        """Count the positions that were written after one position and up to another."""
        return max(self._written(through) - self._written(after), 0)

    def shift(self, position: int, count: int) -> int:
        """Return the position `count` written ones later, or earlier if negative; before a gap, that gap's end."""
        shifted = self._written(position) + count
        for gap in self.skipped:
            if shifted >= gap.start - 1:
                shifted += len(gap)
        return shifted

    def _written(self, through: int) -> int:
        return through - sum(len(range(gap.start, min(gap.stop, through + 1))) for gap in self.skipped)
