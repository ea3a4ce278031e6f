"""An endpoint's job. It sends one message at a time and never passes one that fails, which keeps the order."""

import time
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection, and_, bindparam, exists, or_, select

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import Cursor, EventType, Selection
from shelfgate.channels.webhooks import attempts, endpoints, failures, messages
from shelfgate.channels.webhooks.attempts import Attempt
from shelfgate.channels.webhooks.messages import MessageKind, MessageStatus
from shelfgate.infra.db import retrying
from shelfgate.infra.db.rows import EndpointRow, MessageRow
from shelfgate.infra.db.tables import counter, outbox_consumer, webhook_endpoint, webhook_message
from shelfgate.infra.jobs import Lane, Lease, NewJob
from shelfgate.infra.site import Site

_SLICE_SECONDS = 5
_LONGEST_SLEEP = 0.5  # for a longer wait under the rate limit, the job gives its thread back

_endpoint, _consumer, _message = webhook_endpoint.c, outbox_consumer.c, webhook_message.c
# A pause before a retry is the endpoint's, not a job's, so that nothing waits for a receiver that is down.
_IS_DUE = and_(
    _consumer.name == _endpoint.consumer,
    ~_consumer.paused,
    or_(_endpoint.retry_at.is_(None), _endpoint.retry_at <= bindparam("now")),
    or_(
        _consumer.watermark < select(counter.c.value).where(counter.c.name == "outbox").scalar_subquery(),
        exists().where(_message.endpoint_id == _endpoint.id, _message.status == MessageStatus.WAITING),
        _endpoint.failures > 0,
    ),
)
_DUE = select(_endpoint.id, _endpoint.consumer).where(_IS_DUE)


def due_jobs(_site: Site, conn: Connection) -> Iterator[NewJob]:
    for row in conn.execute(_DUE, {"now": clock.now()}).all():
        yield NewJob("webhook", Lane.OUTSIDE, args={"endpoint": row.id}, singleton=row.consumer)


def deliver(lease: Lease) -> None:
    until, wait = time.monotonic() + _SLICE_SECONDS, 0.0
    while wait <= _LONGEST_SLEEP and time.monotonic() < until:
        time.sleep(wait)
        following = _step(lease)
        if following is None:
            with lease.last_transaction():
                return
        wait = following
    with lease.transaction() as conn:
        lease.release(conn, seconds=wait)


def _step(lease: Lease) -> float | None:
    """Make or send the next message. Says how long to wait before the next step, or None if nothing is due."""
    query = select(webhook_endpoint, _consumer.watermark, _consumer.part).where(_IS_DUE)
    with lease.site.db.read() as conn:
        endpoint = conn.execute(query.where(_endpoint.id == lease.args["endpoint"]), {"now": clock.now()}).first()
        if endpoint is None:
            return None
        message = messages.first_waiting(conn, endpoint.id)
    cursor = Cursor(endpoint.watermark, endpoint.part)
    if wait := _rate_wait(endpoint):  # before a batch is made, so that it fills up meanwhile
        return wait
    if message is None:
        _make_batch(lease, endpoint, cursor)
    elif message.kind == MessageKind.EVENTS and message.start_cursor != str(cursor):  # a replay came between
        with lease.transaction() as conn:
            messages.withdraw(conn, endpoint.id, _message.id == message.id)
    else:
        attempt = attempts.make(lease.site, endpoint, message)
        # Its own retries, since those of the job would send the message again.
        retrying(lambda: _settle(lease, message, attempt))
    return 0


def _rate_wait(endpoint: EndpointRow) -> float:
    if endpoint.sent_at is None:
        return 0
    gap = timedelta(minutes=1) / endpoint.per_minute
    return float(min(max(endpoint.sent_at + gap - clock.now(), timedelta()), gap).total_seconds())


def _make_batch(lease: Lease, endpoint: EndpointRow, cursor: Cursor) -> None:
    selection = Selection([EventType(name) for name in endpoint.event_types], endpoint.merchant_id)
    with lease.site.db.read() as conn:
        page = outbox.events_after(conn, cursor, endpoint.batch_size, selection)
    with lease.transaction() as conn:
        now = endpoints.get(conn, endpoint.id, lock=True)
        if not (now and now.enabled and _filter_of(now) == _filter_of(endpoint)):
            return
        if page.events:
            messages.add_batch(conn, endpoint.id, cursor, page)
        elif outbox.move(conn, endpoint.consumer, cursor, page.cursor) and not page.has_more:
            failures.clear(conn, now)  # what it failed on has been withdrawn


def _filter_of(endpoint: EndpointRow) -> tuple[object, ...]:
    return endpoint.event_types, endpoint.merchant_id, endpoint.batch_size


def _settle(lease: Lease, message: MessageRow, attempt: Attempt) -> None:
    with lease.transaction() as conn:
        endpoint = endpoints.get(conn, message.endpoint_id, lock=True)
        if endpoint is None:
            return
        endpoints.write(conn, endpoint.id, sent_at=attempt.started_at)
        current = messages.get(conn, message.id)
        still_waits = current is not None and current.status == MessageStatus.WAITING
        retry_at = None
        if attempt.problem is None:
            if still_waits:
                pass_message(conn, endpoint, message)
            messages.set_status(conn, message.id, MessageStatus.DELIVERED)
            endpoints.write(conn, endpoint.id, delivered_at=clock.now())
            failures.clear(conn, endpoint)
        elif still_waits:
            retry_at = failures.note_failure(conn, endpoint, attempt, attempt.problem)
        attempts.record(conn, message, attempt, retry_at=retry_at)


def pass_message(conn: Connection, endpoint: EndpointRow, message: MessageRow) -> None:
    """Move the watermark past a batch, unless a replay has taken it elsewhere."""
    if message.kind == MessageKind.EVENTS and message.start_cursor and message.end_cursor:
        outbox.move(conn, endpoint.consumer, Cursor.parse(message.start_cursor), Cursor.parse(message.end_cursor))
