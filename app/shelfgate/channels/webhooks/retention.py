"""Deleting old messages and attempts."""

from datetime import timedelta

from sqlalchemy import exists, or_, select

from shelfgate import clock
from shelfgate.channels.webhooks.messages import MessageStatus
from shelfgate.infra.db import delete_in
from shelfgate.infra.db.tables import webhook_attempt, webhook_endpoint, webhook_message
from shelfgate.infra.jobs import Lease
from shelfgate.infra.jobs.schedule import PeriodicJob

KEPT = timedelta(days=30)
ROUND = PeriodicJob("prune_webhooks", timedelta(days=1))
_SLICE = 1000


def prune(lease: Lease) -> None:
    """Delete a slice of old attempts and messages. A message stays while it waits, or has an attempt that is kept."""
    attempt, message, before = webhook_attempt.c, webhook_message.c, clock.now() - KEPT
    is_over = or_(message.status != MessageStatus.WAITING, message.endpoint_id.not_in(select(webhook_endpoint.c.id)))
    is_forgotten = (message.created_at < before, is_over, ~exists().where(attempt.message_id == message.id))
    with lease.site.db.read() as conn:
        attempt_ids = conn.scalars(select(attempt.id).where(attempt.started_at < before).limit(_SLICE)).all()
        message_ids = conn.scalars(select(message.id).where(*is_forgotten).order_by(message.id).limit(_SLICE)).all()
    with lease.transaction() as conn:
        delete_in(conn, attempt.id, attempt_ids)
        delete_in(conn, message.id, message_ids)
        lease.end_slice(conn, has_more=bool(attempt_ids or message_ids))
