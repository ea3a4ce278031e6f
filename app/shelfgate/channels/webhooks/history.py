"""Reading the log of messages and attempts."""

from collections.abc import Sequence
from itertools import product

from sqlalchemy import ColumnElement, Connection, func, select

from shelfgate.channels.webhooks.messages import MessageStatus
from shelfgate.infra.db import MessageRow, Page, Record, chunks, fetch_in, page_of
from shelfgate.infra.db.tables import webhook_attempt, webhook_message

_attempt, _message = webhook_attempt.c, webhook_message.c
_WITHOUT_BODY = [column for column in webhook_message.c if column is not _message.body]


def messages_of(conn: Connection, endpoint_id: int, status: MessageStatus | None, after: int | None) -> Page:
    query = select(*_WITHOUT_BODY).where(_message.endpoint_id == endpoint_id)
    if status:
        query = query.where(_message.status == status)
    return page_of(conn, query, _message.id, after, newest_first=True, size=25)


def latest_attempts(conn: Connection, messages: Sequence[MessageRow]) -> dict[int, Record]:
    """Return each message's latest attempt, by message id."""
    latest = select(func.max(_attempt.id)).group_by(_attempt.message_id)
    ids = [row[0] for row in fetch_in(conn, latest, _attempt.message_id, (message.id for message in messages))]
    return {row.message_id: row for row in fetch_in(conn, select(webhook_attempt), _attempt.id, ids)}


def attempts_of(conn: Connection, message_id: int, after: int | None = None, size: int = 20) -> Page:
    query = select(webhook_attempt).where(_attempt.message_id == message_id)
    return page_of(conn, query, _attempt.id, after, newest_first=True, size=size)


def messages_by_position(
    conn: Connection, endpoint_ids: Sequence[int], positions: Sequence[int]
) -> dict[tuple[int, int], MessageRow]:
    """Return a message that holds events of each position, by endpoint id and position."""
    candidates: dict[tuple[int, int], int] = {}
    # One subquery for each pair: MySQL would not use the index for a range that comes from an outer query.
    for pairs in chunks(product(endpoint_ids, positions), 500):
        message_ids = conn.execute(select(*(_first_reaching(*pair) for pair in pairs))).one()
        candidates |= {pair: message_id for pair, message_id in zip(pairs, message_ids, strict=True) if message_id}
    by_id = {row.id: row for row in fetch_in(conn, select(webhook_message), _message.id, candidates.values())}
    positions_in = {key: {event["position"] for event in row.body["data"]["events"]} for key, row in by_id.items()}
    return {pair: by_id[key] for pair, key in candidates.items() if pair[1] in positions_in.get(key, ())}


def _first_reaching(endpoint_id: int, position: int) -> ColumnElement[int]:
    reaching = (_message.endpoint_id == endpoint_id, _message.last_position >= position)
    query = select(_message.id).where(*reaching, _message.status != MessageStatus.WITHDRAWN)
    return query.order_by(_message.last_position).limit(1).scalar_subquery()
