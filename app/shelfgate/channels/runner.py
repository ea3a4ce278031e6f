"""Runs every channel: it finds the consumers that are due, and owns their lease, pause, cursor and back-off.

Locks go in one order: the job, the consumer's row, the channel's own rows, dead letters.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Self

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import consumers
from shelfgate.catalog.outbox.consumers import Consumer
from shelfgate.channels import failures
from shelfgate.channels.base import Backlog, Channel, Commit, Failure, Result
from shelfgate.errors import Problem
from shelfgate.infra.accounts import SYSTEM
from shelfgate.infra.blobs import StoreUnavailable
from shelfgate.infra.db import retrying
from shelfgate.infra.db.tables import job
from shelfgate.infra.jobs import Lease, NewJob
from shelfgate.infra.site import Site

_LONGEST_SLEEP = 0.5  # seconds; for a longer wait, the job gives its thread back
_ABANDONED_AFTER = timedelta(minutes=1)  # until then, other workers may still have a disabled channel's setting


@dataclass(frozen=True)
class OutboxState:
    """What a sweep reads once for all channels."""

    head: int
    consumers: list[Consumer]
    with_retries: set[str]  # consumers that have a product to deliver again

    @classmethod
    def load(cls, conn: Connection) -> Self:
        stored = consumers.listing(conn)
        return cls(outbox.head(conn), stored, failures.consumers_with_retries(conn))


def due_jobs(channel: Channel, state: OutboxState, site: Site, conn: Connection) -> Iterator[NewJob]:
    """Yield the channel's due jobs. A consumer that backs off has no job, so nothing waits for a dead receiver."""
    if not channel.is_enabled(site):
        for consumer in state.consumers:  # one that is left behind would lag and hold back pruning for ever
            is_behind = consumer.name == channel.name and consumer.watermark < state.head
            if is_behind and _is_untouched(consumer, _ABANDONED_AFTER):
                site.db.transact(partial(consumers.remove, name=consumer.name))
        return
    idle = []
    for consumer in channel.consumers_among(state.consumers):
        if _is_paused_too_long(channel, consumer):
            site.db.transact(partial(end_long_pause, channel, consumer.name))
        elif consumer.is_ready:
            if consumer.watermark < state.head or consumer.failures or consumer.name in state.with_retries:
                yield channel.job(consumer.name)
            else:
                idle.append(consumer.name)
    # The channel is asked last: if it raises, its events are still delivered, or fail with a dead letter.
    also_due = channel.also_due(site, conn)
    yield from (channel.job(name) for name in idle if name in also_due)
    yield from channel.other_due_jobs(site, conn)


def end_long_pause(channel: Channel, name: str, conn: Connection) -> None:
    """Resume a consumer that has been paused, and not touched, for its channel's `longest_pause`."""
    consumer = consumers.find(conn, name, for_update=True)
    if consumer and _is_paused_too_long(channel, consumer):
        consumers.resume(conn, SYSTEM, name)


def deliver(channel: Channel, lease: Lease) -> None:
    """Run a consumer's job for one turn. An exception leaves the job to its quick retries, and then to `give_up`."""
    deadline = time.monotonic() + channel.turn_seconds
    while (wait := _deliver_slice(channel, lease, deadline)) is not None:
        time.sleep(wait)


def give_up(channel: Channel, lease: Lease, problem: Problem) -> None:
    """End a job whose attempts are used up. Its consumer skips nothing: it gets a dead letter, and backs off."""
    with lease.transaction() as conn:
        if consumer := consumers.find(conn, _consumer_name(conn, channel, lease), for_update=True):
            failures.record(conn, channel, consumer, Failure(problem.params["cause"]), is_stalled=True)
        lease.finish(conn)


def _deliver_slice(channel: Channel, lease: Lease, deadline: float) -> float | None:
    """Prepare and commit one delivery. Return the seconds until the next of this turn, or None if the turn is over."""
    site = lease.site
    with site.db.read() as conn:
        consumer = consumers.find(conn, _consumer_name(conn, channel, lease))
        backlog = consumer and Backlog(consumer, outbox.head(conn), failures.retry_spu_ids(conn, consumer.name))
    if not (backlog and backlog.consumer.is_ready and channel.is_enabled(site)):
        site.db.transact(lease.finish)
        return None
    commit = _prepare(channel, site, backlog)

    def transaction() -> float | None:
        with lease.transaction() as conn:
            result = _commit(conn, channel, backlog, commit)
            has_events = result.cursor is not None and result.cursor.position < backlog.head
            if result.failure or not (has_events or result.has_more):
                lease.finish(conn)
            elif result.wait <= _LONGEST_SLEEP and time.monotonic() < deadline:
                if result.cursor is not None:
                    lease.save(conn, {})  # progress resets the count of attempts
                return result.wait
            else:
                lease.release(conn, seconds=result.wait)
        return None

    return retrying(transaction)  # the job's own retries would send the slice again


def _prepare(channel: Channel, site: Site, backlog: Backlog) -> Commit:
    try:
        return channel.prepare(site, backlog)
    except StoreUnavailable as error:  # the job would wait this out without ever reporting a stall
        failure = Failure(f"{type(error).__name__}: {error}")
        return lambda _conn: Result(failure=failure)


def _commit(conn: Connection, channel: Channel, backlog: Backlog, commit: Commit) -> Result:
    consumer = consumers.find(conn, backlog.consumer.name, for_update=True)
    result = commit(conn)
    if consumer is None:  # the instance was removed meanwhile
        return Result()
    failures.record_products(conn, channel, backlog, result.products)
    if result.failure:
        failures.record(conn, channel, consumer, result.failure)
    elif result.cursor is not None:
        if consumer.cursor == backlog.consumer.cursor:  # else a replay has moved it meanwhile, and that stands
            consumers.move(conn, consumer.name, result.cursor)
        failures.clear(conn, consumer)
    return result


def _is_paused_too_long(channel: Channel, consumer: Consumer) -> bool:
    return bool(channel.longest_pause and consumer.paused and _is_untouched(consumer, channel.longest_pause))


def _is_untouched(consumer: Consumer, period: timedelta) -> bool:
    return consumer.updated_at is not None and consumer.updated_at <= clock.now() - period


def _consumer_name(conn: Connection, channel: Channel, lease: Lease) -> str:
    if not channel.has_instances:
        return channel.name
    # If the job is gone, the name matches no instance.
    return conn.scalar(select(job.c.singleton).where(job.c.id == lease.job_id)) or f"{channel.name}:"
