"""Every consumer's lag, for pages, metrics, alerts and pruning."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog.outbox import Gaps, consumers, log
from shelfgate.catalog.outbox.consumers import Consumer
from shelfgate.channels.base import Channel
from shelfgate.channels.registry import CHANNELS, channel_of
from shelfgate.i18n import _
from shelfgate.infra.db.tables import outbox_consumer, outbox_event


@dataclass(frozen=True, kw_only=True)
class ConsumerStatus(Consumer):
    channel: Channel
    behind: int  # positions in the log, each the change of one product
    waiting_since: datetime | None  # when the oldest of those positions began to wait

    @property
    def title(self) -> str:
        return title_of(self.name, self.label)

    @property
    def age(self) -> timedelta:
        """How long the oldest undelivered event has waited."""
        return max(clock.now() - self.waiting_since, timedelta()) if self.waiting_since else timedelta()


def title_of(name: str, label: str | None) -> str:
    channel = channel_of(name)
    return label or (_(channel.title) if channel else name)


def consumer_statuses(conn: Connection) -> list[ConsumerStatus]:
    """Return the consumers in the order of their channels, and a channel's instances by label."""
    stored = sorted(consumers.listing(conn), key=lambda consumer: (consumer.label or "").casefold())
    event, row = outbox_event.c, outbox_consumer.c
    oldest = select(event.created_at).where(event.position > row.watermark).order_by(event.position).limit(1)
    written_at = {name: moment for name, moment in conn.execute(select(row.name, oldest.scalar_subquery()))}  # noqa: C416
    head, gaps, statuses = log.head(conn), Gaps.load(conn), []
    for channel in CHANNELS:
        for consumer in channel.consumers_among(stored):
            if channel.is_optional and consumer.name not in written_at:
                continue
            since = written_at[consumer.name] if consumer.name in written_at else log.time_of(conn, 1)
            if since and consumer.replayed_at:  # an old event has waited only since its replay
                since = max(since, consumer.replayed_at)
            behind = gaps.count(consumer.watermark, head)
            statuses.append(ConsumerStatus(**vars(consumer), channel=channel, behind=behind, waiting_since=since))
    return statuses


def consumer_status(conn: Connection, name: str) -> ConsumerStatus | None:
    return next((status for status in consumer_statuses(conn) if status.name == name), None)


def prune_delivered(conn: Connection, before: datetime, limit: int) -> int:
    """Delete the oldest positions that were written before that time and that every consumer has had."""
    consumers.listing(conn, for_update=True)  # no replay meanwhile
    delivered = min(status.watermark for status in consumer_statuses(conn))
    last_allowed = Gaps.load(conn).shift(log.pruned(conn).position, limit)
    return log.prune(conn, min(delivered, log.first_since(conn, before) - 1, last_allowed))
