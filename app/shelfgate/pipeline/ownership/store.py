"""Reading and writing overrides. For a merchant without suppliers, a publish makes only one small query here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import Connection, func, select

from shelfgate.catalog import PublishedProduct
from shelfgate.catalog.authorship import Place, places
from shelfgate.infra.db import Record, fetch_in, upsert_many
from shelfgate.infra.db.tables import change_log, field_override, supplier, supplier_record, task
from shelfgate.model.upgrades import dump_patch, load_patch
from shelfgate.pipeline.ownership.rules import Override, OverrideKind

_columns = field_override.c


def suppliers_of(conn: Connection, merchant_id: int, published: Collection[PublishedProduct]) -> dict[int, int]:
    """Return, by product id, the id of a supplier that has listed the product."""
    of_merchant = select(supplier.c.id).where(supplier.c.merchant_id == merchant_id)
    if not (published and (supplier_ids := conn.scalars(of_merchant).all())):
        return {}
    record, ids = supplier_record.c, {live.key: live.id for live in published}
    query = select(record.supplier_id, record.product_key).distinct().where(record.supplier_id.in_(supplier_ids))
    listed = sorted(map(tuple, fetch_in(conn, query, record.product_key, ids)))
    return {ids[key]: supplier_id for supplier_id, key in listed}


def of_products(conn: Connection, spu_ids: Iterable[int]) -> dict[int, dict[Place, Override]]:
    found: dict[int, dict[Place, Override]] = {}
    for override in map(from_row, fetch_in(conn, select(field_override), _columns.spu_id, spu_ids)):
        found.setdefault(override.spu_id, {})[override.place] = override
    return found


def from_row(row: Record) -> Override:
    values: dict[str, Any] = {name: getattr(row, name) for name in _columns.keys()}  # noqa: SIM118
    offered = load_patch(row.offered) if row.offered else None
    values.update(sku_id=row.sku_id or None, kind=OverrideKind(row.kind), offered=offered)
    return Override(**values)


def write(conn: Connection, saved: Iterable[Override], ended: Iterable[Override] = ()) -> None:
    """Store the `saved` overrides and delete the `ended` ones. Their products must be locked."""
    upsert_many(conn, field_override, [_to_row(override) for override in saved])
    by_field = defaultdict(list)
    for override in ended:
        by_field[override.field, override.sku_id is None].append(override)
    for (name, of_product), group in by_field.items():
        # A SKU's id tells its product too, so one list of each is exact.
        skus = _columns.sku_id == 0 if of_product else _columns.sku_id.in_([override.sku_id for override in group])
        products = _columns.spu_id.in_({override.spu_id for override in group})
        conn.execute(field_override.delete().where(products, skus, _columns.field == name))


class LastWriters:
    """The task that last wrote each field of some products, looking back over `depth` versions or over all."""

    def __init__(self, conn: Connection, spu_ids: Iterable[int], depth: int | None = None) -> None:
        query = select(change_log, task.c.source_type, task.c.title).join(task, task.c.id == change_log.c.task_id)
        if depth:
            other = change_log.alias("other").c
            newest = select(other.version).where(other.spu_id == change_log.c.spu_id).order_by(other.version.desc())
            too_old = func.coalesce(newest.limit(1).offset(depth).scalar_subquery(), 0)
            query = query.where(change_log.c.version > too_old)
        self._entries: dict[tuple[int, Place | None], Record] = {}
        for entry in sorted(fetch_in(conn, query, change_log.c.spu_id, spu_ids), key=lambda entry: entry.version):
            # The first version logs no changes. It set whatever no later one has.
            written: list[Place | None] = [None] if entry.version == 1 else [*places(entry)]
            self._entries |= {(entry.spu_id, place): entry for place in written}

    def of(self, spu_id: int, place: Place) -> Record | None:
        return self._entries.get((spu_id, place)) or self._entries.get((spu_id, None))


def _to_row(override: Override) -> dict[str, Any]:
    offered = dump_patch(override.offered) if override.offered else None
    return vars(override) | {"sku_id": override.sku_id or 0, "offered": offered}
