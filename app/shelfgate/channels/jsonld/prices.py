"""The history of the price that was served for each SKU."""

from dataclasses import dataclass

from sqlalchemy import Connection, exists, literal, null, select

from shelfgate import clock
from shelfgate.channels.jsonld.artifacts import in_release, only_in
from shelfgate.infra.db import Record
from shelfgate.infra.db.columns import Time
from shelfgate.infra.db.tables import change_log, jsonld_artifact, jsonld_price, task
from shelfgate.model.patch import field_kind

_SHOWN = 30
_VERSIONS_SEARCHED = 500
_PRICE_FIELDS = {"price", "sale_price", "sale_from", "sale_until", "currency"}


def record(conn: Connection, left: int, entered: int) -> None:
    """Record the prices that change between two releases, in two statements however many they are."""
    row, other = jsonld_artifact, jsonld_artifact.alias("other")
    same_sku = other.c.sku_id == row.c.sku_id
    same_price = (other.c.price == row.c.price) & (other.c.currency == row.c.currency)
    repriced = only_in(entered, left) & ~exists().where(same_sku, same_price, in_release(left, other))
    withdrawn = only_in(left, entered) & ~exists().where(same_sku, in_release(entered, other))
    move = (literal(entered), literal(clock.now(), Time))
    names = ["sku_id", "price", "currency", "version", "release_number", "served_at"]
    for price, which in ((row.c.price, repriced), (null(), withdrawn)):
        changed = select(row.c.sku_id, price, row.c.currency, row.c.version, *move).where(which)
        conn.execute(jsonld_price.insert().from_select(names, changed))


@dataclass(frozen=True)
class ServedPrice:
    served: Record
    cause: Record | None  # the version that set this price, with its task
    by_clock: bool


def timeline(conn: Connection, spu_id: int, sku_id: int) -> list[ServedPrice]:
    """Return the prices that were served for a SKU, newest first, each with its cause."""
    history = select(jsonld_price).where(jsonld_price.c.sku_id == sku_id)
    served = conn.execute(history.order_by(jsonld_price.c.id.desc()).limit(_SHOWN + 1)).all()
    versions = conn.execute(
        select(change_log, task.c.public_id, task.c.title)
        .join(task, task.c.id == change_log.c.task_id)
        .where(change_log.c.spu_id == spu_id)
        .order_by(change_log.c.version.desc())
        .limit(_VERSIONS_SEARCHED)
    ).all()
    pricing = [
        row
        for row in versions
        if row.version == 1
        or any(changed == sku_id and field_kind(name) in _PRICE_FIELDS for changed, name, *_ in row.changes)
    ]
    steps = []
    for row, earlier in zip(served[:_SHOWN], [*served[1:], None], strict=False):
        cause = None if row.price is None else next((v for v in pricing if v.version <= row.version), None)
        # If no version touched the price since the step before, a sale began or ended.
        follows = earlier is not None and earlier.price is not None and not row.rolled_back_by
        by_clock = bool(cause and earlier and follows and cause.version <= earlier.version)
        steps.append(ServedPrice(row, cause, by_clock))
    return steps
