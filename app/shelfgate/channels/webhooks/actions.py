"""What a person can ask for: a test, a message sent again, a retry without the wait, a message given up."""

from sqlalchemy import Connection

from shelfgate.catalog.outbox import Cursor, consumers
from shelfgate.channels import failures
from shelfgate.channels.webhooks import attempts, endpoints, messages
from shelfgate.channels.webhooks.messages import MessageKind, MessageStatus
from shelfgate.errors import DeliveryCode
from shelfgate.infra.accounts import Actor, audit, merchants
from shelfgate.infra.db import EndpointRow, MessageRow
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue, has_singleton

SEND_ONCE = "webhook_once"


def ping(conn: Connection, by: Actor, endpoint: EndpointRow) -> int:
    """Send a test, also to an endpoint that is paused or disabled. Return the message's id."""
    message_id = messages.add_ping(conn, endpoints.lock_current(conn, endpoint))
    _enqueue_send(conn, by, message_id)
    audit.record(conn, by.name, "webhook.pinged", name=endpoint.name)
    return message_id


def retry_now(conn: Connection, by: Actor, endpoint: EndpointRow) -> None:
    """End the endpoint's back-off. Its dead letter closes if the next attempt succeeds."""
    endpoint = _lock_enabled(conn, endpoint)
    if consumers.is_paused(conn, endpoint.consumer):
        raise DeliveryCode.ENDPOINT_PAUSED.refusal(name=endpoint.name)
    consumers.end_back_off(conn, endpoint.consumer)
    audit.record(conn, by.name, "webhook.retried", name=endpoint.name)


def resend(conn: Connection, by: Actor, endpoint: EndpointRow, message: MessageRow) -> None:
    """Retry a waiting message in its place in the queue. Send any other once more, outside the queue."""
    if message.status == MessageStatus.WAITING:
        retry_now(conn, by, endpoint)
        return
    endpoint = _lock_enabled(conn, endpoint)
    if endpoint.merchant_id is not None and message.kind != MessageKind.PING:
        named = {event["merchant"] for event in message.body["data"]["events"]} if message.event_count else None
        if named != {merchants.get(conn, endpoint.merchant_id).code}:
            raise DeliveryCode.MESSAGE_OF_OTHER_MERCHANTS.refusal(name=endpoint.name)
    _enqueue_send(conn, by, message.id)
    audit.record(conn, by.name, "webhook.resent", name=endpoint.name, message=message.public_id)


def skip(conn: Connection, by: Actor, endpoint: EndpointRow, message: MessageRow) -> None:
    """Give up a message that the receiver will never take, so that those behind it can go. It can be resent."""
    endpoint = _lock_enabled(conn, endpoint)
    first = messages.first_waiting(conn, endpoint.id)
    if first is None or first.id != message.id or not first.attempts:
        raise DeliveryCode.MESSAGE_NOT_FAILING.refusal()
    consumer = consumers.lock(conn, endpoint.consumer)
    if first.end_cursor and first.start_cursor == str(consumer.cursor):  # else a replay has moved the cursor
        consumers.move(conn, consumer.name, Cursor.parse(first.end_cursor))
    messages.set_status(conn, first.id, MessageStatus.SKIPPED)
    failures.clear(conn, consumer)
    detail = {"name": endpoint.name, "message": first.public_id, "events": first.event_count}
    audit.record(conn, by.name, "webhook.skipped", **detail)


def is_send_queued(conn: Connection, message_id: int) -> bool:
    return has_singleton(conn, _singleton(message_id))


def send_once(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        message = messages.get(conn, lease.args["message"])
        endpoint = endpoints.get(conn, message.endpoint_id) if message else None
    attempt = attempts.send(lease.site, endpoint, message) if message and endpoint else None
    with lease.last_transaction() as conn:
        if message and attempt:
            attempts.record(conn, message, attempt, by=lease.args["by"])
            if attempt.problem is None:
                messages.set_status(conn, message.id, MessageStatus.DELIVERED)
            elif message.status == MessageStatus.TESTING:
                messages.set_status(conn, message.id, MessageStatus.FAILED)


def _lock_enabled(conn: Connection, endpoint: EndpointRow) -> EndpointRow:
    endpoint = endpoints.lock_current(conn, endpoint)
    if not endpoint.enabled:
        raise DeliveryCode.ENDPOINT_DISABLED.refusal(name=endpoint.name)
    return endpoint


def _enqueue_send(conn: Connection, by: Actor, message_id: int) -> None:
    if not is_send_queued(conn, message_id):
        args = {"message": message_id, "by": by.name}
        enqueue(conn, [NewJob(SEND_ONCE, Lane.OUTSIDE, args=args, singleton=_singleton(message_id))])


def _singleton(message_id: int) -> str:
    return f"{SEND_ONCE}:{message_id}"
