"""Each consumer's row: its cursor in the log, its pause and its back-off.

A channel with one consumer gives it its own name, and the row is created on first use. The instances of any other
channel are named `channel:id`, and exist from `enrol` to `remove`.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.catalog.outbox import log
from shelfgate.catalog.outbox.feed import Cursor
from shelfgate.errors import DeliveryCode
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import dead_letter, outbox_consumer
from shelfgate.infra.dead_letters import lifecycle

_consumer = outbox_consumer.c


@dataclass(frozen=True)
class Consumer:
    name: str
    label: str | None = None  # the title of an instance
    watermark: int = 0
    part: int = 0
    paused: bool = False
    failures: int = 0
    last_error: str | None = None
    retry_at: datetime | None = None
    retry_was_asked: bool | None = None
    replayed_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def cursor(self) -> Cursor:
        return Cursor(self.watermark, self.part)

    @property
    def is_backing_off(self) -> bool:
        return self.retry_at is not None and self.retry_at > clock.now()

    @property
    def is_ready(self) -> bool:
        return not self.paused and not self.is_backing_off


def listing(conn: Connection, *, for_update: bool = False) -> list[Consumer]:
    query = select(outbox_consumer).order_by(_consumer.name)
    return [Consumer(**row._asdict()) for row in conn.execute(query.with_for_update() if for_update else query)]


def find(conn: Connection, name: str, *, for_update: bool = False) -> Consumer | None:
    """Return the consumer, or None for an instance that is not enrolled."""
    query = select(outbox_consumer).where(_consumer.name == name)
    if row := conn.execute(query.with_for_update() if for_update else query).first():
        return Consumer(**row._asdict())
    if ":" in name:
        return None
    if not for_update:
        return Consumer(name)
    upsert_many(conn, outbox_consumer, [{"name": name, "watermark": 0}], keep=["watermark"])
    return find(conn, name, for_update=True)


def lock(conn: Connection, name: str) -> Consumer:
    """Lock the consumer's row, which makes its deliveries wait until the commit."""
    if consumer := find(conn, name, for_update=True):
        return consumer
    raise DeliveryCode.CONSUMER_GONE.refusal(name=name)


def is_paused(conn: Connection, name: str) -> bool:
    return bool(conn.scalar(select(_consumer.paused).where(_consumer.name == name)))


def enrol(conn: Connection, name: str, label: str) -> None:
    """Add an instance that starts at the end of the log, or give an existing one its new label."""
    row = {"name": name, "watermark": log.head(conn), "label": label}
    upsert_many(conn, outbox_consumer, [row], keep=["watermark"])


def remove(conn: Connection, name: str) -> None:
    """Remove a consumer, and resolve its dead letters."""
    conn.execute(outbox_consumer.delete().where(_consumer.name == name))
    lifecycle.end_consumer_failures(conn, dead_letter.c.consumer == name)


def move(conn: Connection, name: str, cursor: Cursor) -> None:
    write(conn, name, watermark=cursor.position, part=cursor.part)


def end_back_off(conn: Connection, name: str) -> None:
    conn.execute(update(outbox_consumer).where(_consumer.name == name).values(retry_at=None))


def pause(conn: Connection, by: Actor, name: str) -> None:
    """Pause the consumer. A delivery in flight finishes, and later events wait in the log."""
    _set_paused(conn, by, name, "consumer.paused", paused=True)


def resume(conn: Connection, by: Actor, name: str) -> None:
    _set_paused(conn, by, name, "consumer.resumed", paused=False)


def replay(conn: Connection, by: Actor, name: str, start: int | datetime) -> int:
    """Move the cursor back to a position or a time, and return how many positions are delivered again.

    Position 1 means all that the log still holds.
    """
    consumer = lock(conn, name)  # first, so that pruning cannot pass the start meanwhile
    if start != 1:
        log.refuse_if_pruned(conn, start)
    if isinstance(start, datetime):
        first = log.first_since(conn, start)
    elif 1 <= start <= log.head(conn):
        first = max(start, log.oldest(conn))
    else:
        raise DeliveryCode.POSITION_INVALID.refusal("position", value=start, last=log.head(conn))
    if Cursor(first - 1) >= consumer.cursor:  # moving forward would skip events
        return 0
    write(conn, name, watermark=first - 1, part=0, replayed_at=clock.now())
    title = consumer.label or name
    audit.record(conn, by.name, "consumer.replayed", consumer=title, start=first, was=consumer.watermark)
    return log.count_between(conn, first - 1, consumer.watermark) + bool(consumer.part)


def write(conn: Connection, name: str, **values: object) -> None:
    conn.execute(update(outbox_consumer).where(_consumer.name == name).values(updated_at=clock.now(), **values))


def _set_paused(conn: Connection, by: Actor, name: str, action: str, *, paused: bool) -> None:
    consumer = lock(conn, name)
    if consumer.paused != paused:
        write(conn, name, paused=paused)
        audit.record(conn, by.name, action, consumer=consumer.label or name, watermark=consumer.watermark)
