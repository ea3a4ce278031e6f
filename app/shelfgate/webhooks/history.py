"""Reading the log of messages and attempts."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from shelfgate.db import Page, Record, fetch_in, page_of
from shelfgate.db.tables import outbox_event, webhook_attempt, webhook_endpoint, webhook_message
from shelfgate.webhooks.messages import Status

_attempt, _message = webhook_attempt.c, webhook_message.c
_WITHOUT_BODY = [column for column in webhook_message.c if column is not _message.body]


def messages_of(conn: Connection, endpoint_id: int, status: Status | None, after: int | None) -> Page:
    """Newest first, each with what came of its latest attempt."""
    other = webhook_attempt.alias().c
    latest = select(other.id).where(other.message_id == _message.id).order_by(other.id.desc()).limit(1)
    outcome = (_attempt.status_code, _attempt.problem, _attempt.milliseconds, _attempt.started_at)
    query = select(*_WITHOUT_BODY, *outcome).where(_message.endpoint_id == endpoint_id)
    is_latest = _attempt.id == latest.correlate(webhook_message).scalar_subquery()
    query = query.outerjoin_from(webhook_message, webhook_attempt, is_latest)
    if status:
        query = query.where(_message.status == status)
    return page_of(conn, query, _message.id, after, newest_first=True, size=25)


def attempts_of(conn: Connection, message_id: int, after: int | None = None, size: int = 20) -> Page:
    query = select(webhook_attempt).where(_attempt.message_id == message_id)
    return page_of(conn, query, _attempt.id, after, newest_first=True, size=size)


def carriers(conn: Connection, positions: Sequence[int]) -> dict[tuple[int, int], Record]:
    """By endpoint and position, a message that holds events of that position."""
    position, endpoint_id = outbox_event.c.position, webhook_endpoint.c.id
    reaching = (_message.endpoint_id == endpoint_id, _message.last_position >= position)
    first = select(_message.id).where(*reaching, _message.status != Status.WITHDRAWN)
    candidate = first.order_by(_message.last_position).limit(1).scalar_subquery()
    pairs = select(endpoint_id, position, candidate).join_from(webhook_endpoint, outbox_event, position.in_(positions))
    candidates = [row for row in conn.execute(pairs) if row[2] is not None]
    found = {row.id: row for row in fetch_in(conn, select(webhook_message), _message.id, (c[2] for c in candidates))}
    held = {key: {event["position"] for event in row.body["data"]["events"]} for key, row in found.items()}
    return {(row[0], row[1]): found[row[2]] for row in candidates if row[1] in held.get(row[2], ())}
