"""Where each consumer stands in the log, and an operator's ways to hold it or send it back."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select, update

from shelfgate import clock
from shelfgate.catalog.outbox import log
from shelfgate.catalog.outbox.feed import Cursor
from shelfgate.catalog.outbox.gaps import Gaps
from shelfgate.errors import DeliveryCode
from shelfgate.i18n import N_, _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Record, upsert_many
from shelfgate.infra.db.tables import counter, outbox_consumer, outbox_event

_TITLES = {
    "jsonld": N_("JSON-LD"),
    "search": N_("Search index"),
    "cache": N_("Product cache"),
    "quality": N_("Quality checks"),
}
_ALWAYS = ("jsonld", "search", "quality")  # the others exist from their first delivery, or from `enrol`

_consumer = outbox_consumer.c
_HEAD = select(counter.c.value).where(counter.c.name == "outbox").scalar_subquery()


@dataclass(frozen=True)
class ConsumerStatus:
    name: str
    watermark: int
    behind: int  # positions in the log, each the change of one product
    waiting_since: datetime | None  # of the oldest of them
    paused: bool
    label: str | None = None

    @property
    def title(self) -> str:
        return self.label or (_(_TITLES[self.name]) if self.name in _TITLES else self.name)

    @property
    def age(self) -> timedelta:
        """Of the oldest event that it has not had."""
        return max(clock.now() - self.waiting_since, timedelta()) if self.waiting_since else timedelta()


def consumer_statuses(conn: Connection) -> list[ConsumerStatus]:
    """Shelfgate's own consumers first."""
    event = outbox_event.c
    oldest = select(event.created_at).where(event.position > _consumer.watermark).order_by(event.position).limit(1)
    rows = conn.execute(select(outbox_consumer, oldest.scalar_subquery().label("since"))).all()
    head, gaps = log.head(conn), Gaps.load(conn)
    found = {
        row.name: ConsumerStatus(
            row.name, row.watermark, gaps.count(row.watermark, head), _since(row), row.paused, row.label
        )
        for row in rows
    }
    for name in _ALWAYS:
        if name not in found:
            found[name] = ConsumerStatus(name, 0, gaps.count(0, head), log.time_of(conn, 1), paused=False)
    own = [found.pop(name) for name in _TITLES if name in found]
    return own + sorted(found.values(), key=lambda one: (one.title.casefold(), one.name))


def standing(conn: Connection, name: str) -> ConsumerStatus | None:
    return next((one for one in consumer_statuses(conn) if one.name == name), None)


def is_behind(conn: Connection, name: str) -> bool:
    """True if the consumer has work to do now, so never while it is paused."""
    row = conn.execute(select(_HEAD, _consumer.watermark, _consumer.paused).where(_consumer.name == name)).first()
    return log.head(conn) > 0 if row is None else not row.paused and row[0] > row.watermark


def is_paused(conn: Connection, name: str) -> bool:
    return bool(conn.scalar(select(_consumer.paused).where(_consumer.name == name)))


def is_paused_since(conn: Connection, name: str, moment: datetime) -> bool:
    """True if the consumer is paused, and has been neither moved nor switched after `moment`."""
    query = select(_consumer.paused).where(_consumer.name == name, _consumer.updated_at <= moment)
    return bool(conn.scalar(query))


def move(conn: Connection, name: str, start: int | Cursor, end: int | Cursor) -> bool:
    """Record a delivery. False, and nothing moves, if a replay has taken the watermark from `start` meanwhile."""
    was, now = (place if isinstance(place, Cursor) else Cursor(place) for place in (start, end))
    row = _lock(conn, name)
    if (row.watermark, row.part) != was:
        return False
    _set(conn, name, watermark=now.position, part=now.part)
    return True


def lock(conn: Connection, name: str) -> int:
    """For writing what a consumer keeps: its deliveries wait until the commit. Gives the watermark."""
    return int(_lock(conn, name).watermark)


def enrol(conn: Connection, name: str, label: str | None = None) -> None:
    """A new consumer starts at the end of the log. One that exists only takes the label."""
    row = {"name": name, "watermark": log.head(conn), "label": label}
    upsert_many(conn, outbox_consumer, [row], keep=["watermark"])


def remove(conn: Connection, name: str) -> None:
    conn.execute(outbox_consumer.delete().where(_consumer.name == name))


def pause(conn: Connection, by: Actor, name: str) -> None:
    """What is being delivered at this moment is finished. The rest waits in the log."""
    _switch(conn, by, name, "consumer.paused", paused=True)


def resume(conn: Connection, by: Actor, name: str) -> None:
    _switch(conn, by, name, "consumer.resumed", paused=False)


def replay(conn: Connection, by: Actor, name: str, start: int | datetime) -> int:
    """Deliver again from that position or time on; 1 means all that the log holds. Says how many that is."""
    row = _lock(conn, name)  # first, so that pruning cannot pass the start meanwhile
    if start != 1:
        log.refuse_if_pruned(conn, start)
    if isinstance(start, datetime):
        first = log.first_since(conn, start)
    elif 1 <= start <= log.head(conn):
        first = max(start, log.oldest(conn))
    else:
        raise DeliveryCode.POSITION_INVALID.refusal("position", value=start, last=log.head(conn))
    if Cursor(first - 1) >= Cursor(row.watermark, row.part):  # it has not come that far, and must skip nothing
        return 0
    _set(conn, name, watermark=first - 1, part=0, replayed_at=clock.now())
    audit.record(conn, by.name, "consumer.replayed", consumer=row.label or name, start=first, was=row.watermark)
    return log.count_between(conn, first - 1, row.watermark) + bool(row.part)


def prune_delivered(conn: Connection, before: datetime, limit: int) -> int:
    """Delete the oldest positions that were written before that time and that every consumer has had."""
    conn.execute(select(_consumer.name).order_by(_consumer.name).with_for_update()).all()  # no replay meanwhile
    delivered = min(one.watermark for one in consumer_statuses(conn))
    most = Gaps.load(conn).shift(log.pruned(conn).position, limit)
    return log.prune(conn, min(delivered, log.first_since(conn, before) - 1, most))


def _since(row: Record) -> datetime | None:
    """An old event that is wanted again has waited only since the replay."""
    return max(row.since, row.replayed_at or row.since) if row.since else None


def _switch(conn: Connection, by: Actor, name: str, action: str, *, paused: bool) -> None:
    row = _lock(conn, name)
    if row.paused != paused:
        _set(conn, name, paused=paused)
        audit.record(conn, by.name, action, consumer=row.label or name, watermark=row.watermark)


def _lock(conn: Connection, name: str) -> Record:
    query = select(outbox_consumer).where(_consumer.name == name).with_for_update()
    if row := conn.execute(query).first():
        return row
    if ":" in name:  # one of many of its kind, which only `enrol` may create
        raise DeliveryCode.CONSUMER_GONE.refusal(name=name)
    upsert_many(conn, outbox_consumer, [{"name": name, "watermark": 0}], keep=["watermark"])
    return conn.execute(query).one()


def _set(conn: Connection, name: str, **values: object) -> None:
    conn.execute(update(outbox_consumer).where(_consumer.name == name).values(updated_at=clock.now(), **values))
