"""Jobs that come round by the clock. However many workers look, each round is enqueued once."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.infra.db import Database
from shelfgate.infra.db.tables import job, schedule
from shelfgate.infra.jobs.queue import Lane, NewJob, enqueue


@dataclass(frozen=True)
class Periodic:
    kind: str
    every: timedelta
    lane: Lane = Lane.BULK

    @property
    def job(self) -> NewJob:
        """To run it on demand, `ensure` this. A round that finds it still at work is skipped."""
        return NewJob(self.kind, self.lane, singleton=self.kind)


def next_rounds(conn: Connection) -> dict[str, datetime]:
    return {row.kind: row.next_at for row in conn.execute(select(schedule))}


def fire_due(db: Database, periodics: Sequence[Periodic]) -> None:
    """The first round comes one period after a job is first seen. Rounds missed during a stop count as one."""
    with db.read() as conn:
        rounds = next_rounds(conn)
    now = clock.now()
    if due := [one for one in periodics if rounds.get(one.kind, now) <= now]:
        db.transact(partial(_fire, due))


def _fire(periodics: Sequence[Periodic], conn: Connection) -> None:
    now, known = clock.now(), next_rounds(conn)
    for one in periodics:
        if one.kind not in known:
            conn.execute(schedule.insert().values(kind=one.kind, next_at=now + one.every))
            continue
        take = update(schedule).where(schedule.c.kind == one.kind, schedule.c.next_at <= now)
        if not conn.execute(take.values(next_at=now + one.every)).rowcount:
            continue
        if not conn.execute(select(job.c.id).where(job.c.singleton == one.kind)).first():
            enqueue(conn, [one.job])
