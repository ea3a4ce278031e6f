"""What a supplier has listed: its codes beside the platform's products, and what it last said of each SKU."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select, update

from shelfgate import catalog
from shelfgate.infra.db import Database, Record, among, fetch_in
from shelfgate.infra.db.rows import SupplierRow
from shelfgate.infra.db.tables import item, supplier_record, task
from shelfgate.infra.db.tables import supplier as supplier_table
from shelfgate.model.document import Product, Sku
from shelfgate.model.keys import fold, fold_options
from shelfgate.model.source import SourceRow

PARENT = " "  # the variant of the rows that are about no SKU. No folded code begins with a space.
COLUMNS = tuple(supplier_record.c.keys())
NOTHING_SAID = 0  # the digest of a SKU that is not listed
_WALK = 2000

_record = supplier_record.c
_WITH_OUTCOME = (
    select(supplier_record, item.c.status.label("outcome"), task.c.created_at.label("sent_at"))
    .add_columns(task.c.cancel_requested, task.c.public_id)
    .outerjoin(item, (item.c.task_id == _record.task_id) & (item.c.item_no == _record.item_no))
    .outerjoin(task, task.c.id == _record.task_id)
)


class Listing(StrEnum):
    LISTED = "LISTED"
    DROPPED = "DROPPED"  # no longer listed, and sent offline for that
    ABSENT = "ABSENT"  # no longer listed, but it was not on sale anyway
    BACK = "BACK"  # listed again, and sent online for that
    UNPRICED = "UNPRICED"  # listed with no valid price, and sent offline for that


def variant_of(product_key: str, code: str | None, options: Iterable[Sequence[str]]) -> str:
    """A SKU goes by its code, and by its options only if it has none."""
    if code:
        return "" if fold(code) == product_key else fold(code)
    return PARENT + hashlib.blake2b(orjson.dumps(fold_options(options)), digest_size=8).hexdigest()


def skus_of(record: Record, product: Product) -> list[Sku]:
    return [sku for sku in product.skus if variant_of(record.product_key, sku.code, sku.options) == record.variant]


def digest_of(row: SourceRow, now: datetime) -> int:
    """Of what the row says, so that neither its place in the list nor an unread column makes it look changed."""
    faults = [(error.code.name, error.field, error.params.get("value")) for error in row.errors]
    said = (row.sku_code, row.options, row.option_columns, row.product, row.sku, row.gallery, row.stock, faults)
    has_expired = bool(row.expires_at and row.expires_at <= now)
    seldom = (row.place, row.gallery_position, row.sold_out, row.count_missing, row.shared_availability, has_expired)
    return fingerprint((said, seldom) if any(seldom) else said)


def fingerprint(value: Any) -> int:
    return int.from_bytes(hashlib.blake2b(orjson.dumps(value), digest_size=8).digest(), signed=True)


def of_products(conn: Connection, supplier_id: int, keys: Iterable[str]) -> list[Record]:
    """Each with the `outcome` of the row that last carried it."""
    return fetch_in(conn, _WITH_OUTCOME.where(_record.supplier_id == supplier_id), _record.product_key, keys)


def unpriced_among(db: Database, supplier_id: int, codes: Collection[str]) -> set[str]:
    """Those of the supplier's codes that are a product's key, and that it was last seen to have no price for."""
    query = select(_record.product_key).where(
        _record.supplier_id == supplier_id, _record.variant == "", _record.state == Listing.UNPRICED
    )
    with db.read() as conn:
        keys = {row.product_key for row in fetch_in(conn, query, _record.product_key, map(fold, codes))}
    return {code for code in codes if fold(code) in keys}


def of_other_suppliers(conn: Connection, supplier: SupplierRow, keys: Collection[str]) -> list[Record]:
    """What the merchant's other suppliers list under these product keys."""
    others = select(supplier_table.c.id).where(
        supplier_table.c.merchant_id == supplier.merchant_id, supplier_table.c.id != supplier.id
    )
    ids = conn.scalars(others).all() if keys else []
    query = _WITH_OUTCOME.where(_record.supplier_id.in_(ids), _record.state.in_((Listing.LISTED, Listing.BACK)))
    return fetch_in(conn, query, _record.product_key, keys) if ids else []


def mark_changed(conn: Connection, some: Collection[Record]) -> None:
    """Make these records' products count as changed in the next run that reads them."""
    suppliers, keys = {one.supplier_id for one in some}, [one.product_key for one in some]
    chosen = _record.supplier_id.in_(suppliers) & among(conn, _record.product_key, keys)
    conn.execute(update(supplier_record).where(chosen).values(digest=NOTHING_SAID))


def walk(db: Database, supplier_id: int) -> Iterator[Sequence[Record]]:
    """All of them in batches, with no connection held in between."""
    first = _WITH_OUTCOME.where(_record.supplier_id == supplier_id).order_by(_record.product_key, _record.variant)
    query = first
    while True:
        with db.read() as conn:
            found = conn.execute(query.limit(_WALK)).all()
        if not found:
            return
        yield found
        key, variant = found[-1].product_key, found[-1].variant
        query = first.where(_record.product_key >= key, (_record.product_key > key) | (_record.variant > variant))


def matching(conn: Connection, supplier: SupplierRow, code: str) -> list[Record]:
    """The records of the products that have this key, or a SKU with this code."""
    holders = catalog.by_code(conn, supplier.merchant_id, [fold(code)]).get(fold(code), [])
    return of_products(conn, supplier.id, {fold(code), *(held.product_key for held in holders)})


class Mapped(NamedTuple):
    record: Record
    live: catalog.PublishedProduct | None
    sku: Sku | None


def mapped(
    conn: Connection, supplier: SupplierRow, code: str, after: str, size: int = 50
) -> tuple[list[Mapped], str | None]:
    """A page of products from the key `after` on, or those that match `code`; and the next page's key."""
    own = select(_record.product_key).distinct().where(_record.supplier_id == supplier.id, _record.product_key > after)
    keys = [] if code else conn.scalars(own.order_by(_record.product_key).limit(size + 1)).all()
    found = matching(conn, supplier, code) if code else of_products(conn, supplier.id, keys[:size])
    published = catalog.by_key(conn, supplier.merchant_id, (record.product_key for record in found))
    shown = []
    for record in sorted(found, key=lambda record: (record.product_key, record.variant)):
        live = published.get(record.product_key)
        if record.variant != PARENT or not live:
            shown.append(Mapped(record, live, next(iter(skus_of(record, live.product)), None) if live else None))
    return shown, keys[size - 1] if len(keys) > size else None
