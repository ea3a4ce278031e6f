"""How far the consumer has come, and the ways to send it back."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection

from shelfgate import clock
from shelfgate.catalog.outbox import consumers
from shelfgate.channels.jsonld import releases
from shelfgate.channels.jsonld.render_config import Parts
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import jsonld_product
from shelfgate.infra.site import store_setting, stored_setting

CONSUMER = "jsonld"
PAUSE_MINUTES = 15  # served offers stand still during a pause, so it ends by itself
_SETTING = "jsonld_progress"


class Cause(StrEnum):
    """What a release was built for."""

    CHANGES = "changes"
    FULL = "full"
    SITE = "site"
    STYLE = "style"


@dataclass(frozen=True)
class Progress:
    parts: Parts = field(default_factory=dict)  # of the recipe that the draft is rendered with
    cause: str = Cause.CHANGES
    cursor: int | None = None  # while everything is rendered again: the last product done
    target: int | None = None  # the outbox position at which the draft is complete
    released: int = 0  # the position up to which all is in a finished release
    sku_count: int = 0
    changed_count: int = 0

    @property
    def has_draft(self) -> bool:
        return self.cursor is not None or self.target is not None

    def starting_over(self, cause: Cause) -> "Progress":
        """A change of style that is under way stays one, whatever else joins it."""
        return replace(self, cursor=0, cause=self.cause if self.cause == Cause.STYLE else cause)


def load(conn: Connection) -> Progress:
    return Progress(**stored_setting(conn, _SETTING, {}))


def save(conn: Connection, progress: Progress) -> None:
    store_setting(conn, _SETTING, asdict(progress))


def is_paused(conn: Connection) -> bool:
    return consumers.is_paused(conn, CONSUMER)


def rebuild(conn: Connection, by: Actor) -> None:
    releases.lock(conn)
    save(conn, load(conn).starting_over(Cause.FULL))
    audit.record(conn, by.name, "jsonld.rebuilt")


def rewind(conn: Connection, by: Actor, moment: datetime) -> int:
    """Render all that changed since then again, from today's data. Says how many events that is."""
    return consumers.replay(conn, by, CONSUMER, moment)


def render_again(conn: Connection, spu_ids: Collection[int]) -> None:
    """For products whose failure may have passed although they have not changed."""
    unseen = {"version": 0, "sku_count": 0}  # for one that the consumer has skipped
    rows = [{"spu_id": spu_id, "next_change_at": clock.now()} | unseen for spu_id in sorted(spu_ids)]
    upsert_many(conn, jsonld_product, rows, keep=unseen)
