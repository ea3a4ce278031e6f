"""The review queue at scale. The database groups it by stored columns; no change is loaded to be counted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate

from sqlalchemy import ColumnElement, Connection, case, func, select

from shelfgate import clock
from shelfgate.db import Record, counter_value
from shelfgate.db.tables import change_request as change
from shelfgate.db.tables import task
from shelfgate.supply import listings
from shelfgate.supply.changes import QUEUE_COUNTER
from shelfgate.supply.statuses import ChangeStatus

MAX_GROUPS = 60
_FEWEST_FOR_OUTLIERS = 5
_PENDING = change.c.status == ChangeStatus.PENDING


@dataclass(frozen=True)
class Scope:
    """A part of the queue."""

    merchant_id: int | None = None
    task_id: int | None = None
    group_key: str | None = None

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        return [change.c[name] == value for name, value in vars(self).items() if value is not None]


@dataclass(frozen=True)
class Look:
    """The moment at which a reviewer saw the queue.

    A change takes a new position whenever it enters the queue or is altered there. Positions are in commit
    order, which times are not: a change stamped before the look may have become visible only after it.
    """

    position: int
    time: datetime

    @classmethod
    def now(cls, conn: Connection) -> Look:
        return cls(counter_value(conn, QUEUE_COUNTER), clock.now())

    @property
    def saw(self) -> ColumnElement[bool]:
        return change.c.queue_position <= self.position


def summaries(conn: Connection, reviewer: str, *conditions: ColumnElement[bool]) -> Sequence[Record]:
    """A row for each group, the largest first."""
    size = func.count().label("size")
    query = (
        select(
            change.c.group_key,
            size,
            func.count(case((task.c.operator_id == reviewer, 1))).label("own"),
            func.min(change.c.price_move).label("lowest"),
            func.max(change.c.price_move).label("highest"),
            func.max(change.c.risk_score).label("score"),
            func.min(change.c.queued_at).label("since"),
            func.count(change.c.task_id.distinct()).label("tasks"),
            func.min(task.c.title).label("task_title"),
        )
        .join(task, task.c.id == change.c.task_id)
        .where(_PENDING, *conditions)
        .group_by(change.c.group_key)
    )
    return conn.execute(query.order_by(size.desc(), change.c.group_key).limit(MAX_GROUPS)).all()


def origins(conn: Connection, *conditions: ColumnElement[bool], size: int = 8) -> Sequence[Record]:
    """The tasks that most of these changes come from."""
    changes = func.count().label("size")
    counted = select(change.c.task_id, changes).where(_PENDING, *conditions).group_by(change.c.task_id)
    top = counted.order_by(changes.desc()).limit(size).subquery()
    query = select(task.c.public_id, task.c.title, task.c.operator_id, task.c.held_by_rule, top.c.size)
    return conn.execute(query.join(top, top.c.task_id == task.c.id).order_by(top.c.size.desc())).all()


def move_counts(conn: Connection, *conditions: ColumnElement[bool]) -> dict[int, int]:
    """How many changes move a price by each whole percent. All from +100% upward count as that."""
    capped = case((change.c.price_move > 10_000, 10_000), else_=change.c.price_move)
    percent = ((capped + 10_050) // 100).label("percent")  # kept positive: the databases round negatives apart
    query = select(percent, func.count()).where(_PENDING, change.c.price_move.is_not(None), *conditions)
    return dict(sorted((int(shifted) - 100, size) for shifted, size in conn.execute(query.group_by("percent"))))


def median(counts: dict[int, int]) -> int:
    half = sum(counts.values()) / 2
    return next(percent for percent, so_far in zip(counts, accumulate(counts.values()), strict=True) if so_far >= half)


def outliers(
    conn: Connection, counts: dict[int, int], *conditions: ColumnElement[bool], factor: float, size: int = 5
) -> list[Record]:
    """The changes whose price moves furthest from the median move, if by more than `factor`."""
    if not counts:
        return []
    moving = listings.with_origin().where(_PENDING, change.c.price_move.is_not(None), *conditions)
    typical = median(counts) * 100
    if typical == 10_000:  # the counts end there, the moves do not
        typical = (
            conn.execute(
                select(func.min(change.c.price_move)).where(_PENDING, change.c.price_move >= 9950, *conditions)
            ).scalar()
            or typical
        )

    def distance(row: Record) -> float:
        return abs(math.log(max(row.price_move + 10_000, 1) / max(typical + 10_000, 50)))

    ends = {
        (row.task_id, row.item_no): row
        for order in (change.c.price_move.asc(), change.c.price_move.desc())
        for row in conn.execute(moving.order_by(order).limit(size))
    }
    far = (row for row in ends.values() if distance(row) > math.log(factor) and abs(row.price_move - typical) > 100)
    return sorted(far, key=distance, reverse=True)[:size] if sum(counts.values()) >= _FEWEST_FOR_OUTLIERS else []


def sample(conn: Connection, *conditions: ColumnElement[bool], after: str = "", size: int = 5) -> list[Record]:
    """In the order of their hashes, which is as good as random and stays put. `after` draws the next sample."""
    query = listings.with_origin().where(_PENDING, *conditions).order_by(change.c.payload_hash).limit(size)
    return list(conn.execute(query.where(change.c.payload_hash > after)).all() or conn.execute(query).all())
