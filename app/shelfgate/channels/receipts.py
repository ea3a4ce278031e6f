"""Which consumer has had each change."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog.outbox.events import types_in
from shelfgate.channels.status import ConsumerStatus, consumer_statuses
from shelfgate.channels.webhooks import endpoints, history, retention
from shelfgate.channels.webhooks.consumer import WEBHOOKS
from shelfgate.channels.webhooks.messages import MessageStatus
from shelfgate.infra.db import Record
from shelfgate.infra.db.rows import EndpointRow, MessageRow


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


def receipts(conn: Connection, changes: Sequence[Record]) -> dict[int, list[Receipt]]:
    """By position, for rows of `outbox.feed.changes_before`."""
    by_name, all_endpoints = {one.name: one for one in consumer_statuses(conn)}, endpoints.listing(conn)
    theirs = [(endpoint, by_name.pop(endpoint.consumer, None)) for endpoint in all_endpoints if endpoint.event_types]
    own = [one for one in by_name.values() if one.channel is not WEBHOOKS]
    carriers = history.carriers(conn, [one.id for one, _standing in theirs], [change.position for change in changes])
    return {
        change.position: [Receipt(one.title, _by_watermark(one, change)) for one in own]
        + [_of_endpoint(one, standing, change, carriers.get((one.id, change.position))) for one, standing in theirs]
        for change in changes
    }


def _by_watermark(standing: ConsumerStatus, change: Record) -> ReceiptStatus:
    if change.position <= standing.watermark:
        return ReceiptStatus.HAD
    return ReceiptStatus.PAUSED if standing.paused else ReceiptStatus.WAITS


def _of_endpoint(
    endpoint: EndpointRow, standing: ConsumerStatus | None, change: Record, message: MessageRow | None
) -> Receipt:
    is_its_merchant = endpoint.merchant_id in (None, change.merchant_id)
    is_wanted = is_its_merchant and not set(types_in(change.event_types)).isdisjoint(endpoint.event_types)
    if is_wanted and standing and change.position > standing.watermark:
        state = ReceiptStatus.FAILING if standing.failures and not standing.paused else _by_watermark(standing, change)
    elif message:
        state = ReceiptStatus.SKIPPED if message.status == MessageStatus.SKIPPED else ReceiptStatus.HAD
    elif not is_wanted:
        state = ReceiptStatus.UNWANTED
    else:
        state = ReceiptStatus.FORGOTTEN if change.created_at < clock.now() - retention.KEPT else ReceiptStatus.NOT_SENT
    return Receipt(endpoint.name, state, message)
