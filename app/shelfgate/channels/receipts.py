"""Which consumer has had each change."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog.outbox.events import types_in
from shelfgate.channels.status import ConsumerStatus, consumer_statuses
from shelfgate.channels.webhooks import endpoints, history, retention
from shelfgate.channels.webhooks.consumer import WEBHOOKS
from shelfgate.channels.webhooks.messages import MessageStatus
from shelfgate.infra.db import EndpointRow, MessageRow, OutboxEventDetailRow


class ReceiptStatus(StrEnum):
    HAD = "had"
    WAITS = "waits"
    PAUSED = "paused"
    FAILING = "failing"
    SKIPPED = "skipped"
    UNWANTED = "unwanted"
    NOT_SENT = "not_sent"  # the endpoint was added later, was disabled, or had another filter
    FORGOTTEN = "forgotten"


@dataclass(frozen=True)
class Receipt:
    title: str
    state: ReceiptStatus
    message: MessageRow | None = None


def receipts(conn: Connection, changes: Sequence[OutboxEventDetailRow]) -> dict[int, list[Receipt]]:
    """Return each consumer's receipt by position, for rows of `outbox.feed.changes_before`."""
    statuses = {status.name: status for status in consumer_statuses(conn)}
    others = [status for status in statuses.values() if status.channel is not WEBHOOKS]
    subscribed = [endpoint for endpoint in endpoints.listing(conn) if endpoint.event_types]
    by_position = {c.position: [Receipt(other.title, _by_watermark(other, c)) for other in others] for c in changes}
    messages = history.messages_by_position(conn, [endpoint.id for endpoint in subscribed], list(by_position))
    for change, endpoint in product(changes, subscribed):
        message = messages.get((endpoint.id, change.position))
        by_position[change.position].append(_of_endpoint(endpoint, statuses.get(endpoint.consumer), change, message))
    return by_position


def _by_watermark(consumer: ConsumerStatus, change: OutboxEventDetailRow) -> ReceiptStatus:
    if change.position <= consumer.watermark:
        return ReceiptStatus.HAD
    return ReceiptStatus.PAUSED if consumer.paused else ReceiptStatus.WAITS


def _of_endpoint(
    endpoint: EndpointRow, consumer: ConsumerStatus | None, change: OutboxEventDetailRow, message: MessageRow | None
) -> Receipt:
    is_its_merchant = endpoint.merchant_id in (None, change.merchant_id)
    is_wanted = is_its_merchant and not set(types_in(change.event_types)).isdisjoint(endpoint.event_types)
    if is_wanted and consumer and change.position > consumer.watermark:
        state = ReceiptStatus.FAILING if consumer.failures and not consumer.paused else _by_watermark(consumer, change)
    elif message:
        state = ReceiptStatus.SKIPPED if message.status == MessageStatus.SKIPPED else ReceiptStatus.HAD
    elif not is_wanted:
        state = ReceiptStatus.UNWANTED
    else:
        state = ReceiptStatus.FORGOTTEN if change.created_at < clock.now() - retention.KEPT else ReceiptStatus.NOT_SENT
    return Receipt(endpoint.name, state, message)
