"""Periodic jobs. Each run is enqueued once, however many workers check the schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.infra.db import Database
from shelfgate.infra.db.tables import schedule
from shelfgate.infra.jobs.queue import Lane, NewJob, enqueue, has_singleton


@dataclass(frozen=True)
class PeriodicJob:
    kind: str
    every: timedelta
    lane: Lane = Lane.BULK

    @property
    def job(self) -> NewJob:
        """The singleton job. `ensure_singletons` runs it on demand; a scheduled run is skipped while it exists."""
        return NewJob(self.kind, self.lane, singleton=self.kind)


def next_runs(conn: Connection) -> dict[str, datetime]:
    return {row.kind: row.next_at for row in conn.execute(select(schedule))}


def enqueue_due(db: Database, periodics: Sequence[PeriodicJob]) -> None:
    """Enqueue the periodic jobs that are due. The first run is one period away, and missed runs count as one."""
    rounds = db.fetch(next_runs)
    now = clock.now()
    if due := [periodic for periodic in periodics if rounds.get(periodic.kind, now) <= now]:
        db.transact(partial(_enqueue_runs, due))


def _enqueue_runs(periodics: Sequence[PeriodicJob], conn: Connection) -> None:
    now, known = clock.now(), next_runs(conn)
    for periodic in periodics:
        if periodic.kind not in known:
            conn.execute(schedule.insert().values(kind=periodic.kind, next_at=now + periodic.every))
            continue
        take = update(schedule).where(schedule.c.kind == periodic.kind, schedule.c.next_at <= now)
        if conn.execute(take.values(next_at=now + periodic.every)).rowcount and not has_singleton(conn, periodic.kind):
            enqueue(conn, [periodic.job])
