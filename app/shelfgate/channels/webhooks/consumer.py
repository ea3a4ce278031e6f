"""The webhooks' channel. An endpoint gets one message at a time and never passes one that fails, to keep the order."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from types import MappingProxyType

from sqlalchemy import Connection, exists, select

from shelfgate import clock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox import Cursor, EventFilter, EventPage, EventType
from shelfgate.catalog.outbox.consumers import Consumer
from shelfgate.channels.base import Backlog, Channel, Commit, Failure, Result
from shelfgate.channels.webhooks import actions, attempts, endpoints, messages, retention
from shelfgate.channels.webhooks.attempts import Attempt
from shelfgate.channels.webhooks.messages import MessageKind, MessageStatus
from shelfgate.errors import DeliveryCode, Problem
from shelfgate.i18n import N_
from shelfgate.infra.db import EndpointRow, MessageRow
from shelfgate.infra.db.tables import webhook_endpoint, webhook_message
from shelfgate.infra.jobs import Lane
from shelfgate.infra.site import Site

_endpoint, _message = webhook_endpoint.c, webhook_message.c
_WITH_WAITING_MESSAGE = select(_endpoint.consumer).where(
    exists().where(_message.endpoint_id == _endpoint.id, _message.status == MessageStatus.WAITING)
)


class WebhookChannel(Channel):
    name = "webhook"
    job_kind = "webhook"
    title = N_("Webhooks")
    has_instances = True
    lane = Lane.OUTSIDE
    turn_seconds = 5
    retry_pauses = (2, 10, 60, 300, 900, 1800, 3600)
    paused_code = DeliveryCode.ENDPOINT_PAUSED
    other_handlers = MappingProxyType({actions.SEND_ONCE: actions.send_once, retention.ROUND.kind: retention.prune})
    periodic_jobs = (retention.ROUND,)

    def also_due(self, site: Site, conn: Connection) -> Collection[str]:
        return conn.scalars(_WITH_WAITING_MESSAGE).all()

    def prepare(self, site: Site, backlog: Backlog) -> Commit:
        """Send the first message that waits. If there is none, make one from the next events."""
        consumer = backlog.consumer
        with site.db.read() as conn:
            endpoint = conn.execute(select(webhook_endpoint).where(_endpoint.consumer == consumer.name)).first()
            message = messages.first_waiting(conn, endpoint.id) if endpoint else None
            if endpoint is None or (message is None and consumer.watermark >= backlog.head):
                return lambda _conn: Result(consumer.cursor)
            if wait := _rate_wait(endpoint):  # before a batch is made, so that it fills up meanwhile
                return lambda _conn: Result(has_more=True, wait=wait)
            if message is None:
                selection = EventFilter([EventType(name) for name in endpoint.event_types], endpoint.merchant_id)
                page = outbox.events_after(conn, consumer.cursor, endpoint.batch_size, selection)
                return partial(_add_batch, endpoint, consumer.cursor, page)
        if message.kind == MessageKind.EVENTS and message.start_cursor != str(consumer.cursor):  # after a replay
            return partial(_withdraw, message)
        return partial(_record_attempt, consumer, message, attempts.send(site, endpoint, message))


WEBHOOKS = WebhookChannel()


def _rate_wait(endpoint: EndpointRow) -> float:
    """Return the seconds until the endpoint's rate limit allows its next message."""
    if endpoint.sent_at is None:
        return 0
    gap = timedelta(minutes=1) / endpoint.per_minute
    return float(min(max(endpoint.sent_at + gap - clock.now(), timedelta()), gap).total_seconds())


def _add_batch(endpoint: EndpointRow, start: Cursor, page: EventPage, conn: Connection) -> Result:
    current = endpoints.get(conn, endpoint.id, lock=True)
    if current and current.enabled and endpoints.makes_same_batches(current, endpoint):
        if not page.events:
            return Result(page.cursor)
        messages.add_batch(conn, endpoint.id, start, page)
    return Result(has_more=True)


def _withdraw(message: MessageRow, conn: Connection) -> Result:
    messages.withdraw(conn, message.endpoint_id, _message.id == message.id)
    return Result(has_more=True)


def _record_attempt(consumer: Consumer, message: MessageRow, attempt: Attempt, conn: Connection) -> Result:
    endpoints.write(conn, message.endpoint_id, sent_at=attempt.started_at)
    endpoint, current = endpoints.get(conn, message.endpoint_id), messages.get(conn, message.id)
    if endpoint is None:
        return Result()
    still_waits = current is not None and current.status == MessageStatus.WAITING
    result, retry_at = Result(has_more=True), None
    if attempt.problem is None:
        messages.set_status(conn, message.id, MessageStatus.DELIVERED)
        endpoints.write(conn, endpoint.id, delivered_at=clock.now())
        cursor = Cursor.parse(message.end_cursor) if still_waits and message.end_cursor else consumer.cursor
        result = Result(cursor, has_more=bool(messages.first_waiting(conn, endpoint.id)), wait=_rate_wait(endpoint))
    elif still_waits:
        failure = _failure(endpoint, attempt, attempt.problem, consumer.failures + 1)
        retry_at = None if failure.is_permanent else WEBHOOKS.retry_time(consumer.failures + 1, failure.retry_after)
        result = Result(failure=failure)
    attempts.record(conn, message, attempt, retry_at=retry_at)
    return result


def _failure(endpoint: EndpointRow, attempt: Attempt, cause: Problem, count: int) -> Failure:
    is_gone = attempt.status_code == HTTPStatus.GONE  # Standard Webhooks: stop sending
    if is_gone:
        problem = DeliveryCode.WEBHOOK_GONE.error(name=endpoint.name)
    else:
        problem = DeliveryCode.WEBHOOK_FAILING.error(name=endpoint.name, count=count, cause=cause.message)
    return Failure(cause.message, attempt.retry_after, is_gone, problem, {"endpoint": endpoint.id})
