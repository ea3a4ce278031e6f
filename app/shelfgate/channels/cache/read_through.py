"""Reading a product through the cache. The database names the version, so the cache can never serve an older one."""

from collections.abc import Collection
from contextlib import suppress

import orjson
from pydantic import ValidationError
from sqlalchemy import Connection, bindparam, select

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct
from shelfgate.channels.cache.store import CacheEntry, Unreachable, stamp_of, store_at
from shelfgate.errors import Problem
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import snapshot, spu
from shelfgate.infra.site import Site
from shelfgate.model.document import Product

HEADS = select(spu.c.id, spu.c.merchant_id, spu.c.product_key, spu.c.version, spu.c.updated_at, spu.c.unsellable)
_HEAD = HEADS.where(spu.c.id == bindparam("spu_id"))
_WHOLE = HEADS.add_columns(snapshot.c.document).join(
    snapshot, (snapshot.c.spu_id == spu.c.id) & (snapshot.c.version == spu.c.version)
)


def published(site: Site, conn: Connection, spu_id: int) -> PublishedProduct | None:
    """What `catalog.by_id` gives. The caller checks whose product it is, and holds no write transaction."""
    store = store_at(site.settings.redis_url) if site.settings.redis_url else None
    if store is None or store.is_resting:
        return catalog.by_id(conn, [spu_id]).get(spu_id)
    head = conn.execute(_HEAD, {"spu_id": spu_id}).first()
    if head is None:
        return None
    with suppress(Unreachable, ValidationError):
        entry = store.get(spu_id)
        if entry and entry.stamp == stamp_of(head):
            return _live(head, entry)
    row = conn.execute(_WHOLE.where(spu.c.id == spu_id)).one()
    entry = _entry(row)
    if not store.is_resting:
        with suppress(Unreachable):
            store.put(spu_id, entry)
    return _live(row, entry)


def entries(conn: Connection, spu_ids: Collection[int]) -> dict[int, CacheEntry]:
    return {row.id: _entry(row) for row in fetch_in(conn, _WHOLE, spu.c.id, spu_ids)}


def _entry(row: Record) -> CacheEntry:
    return CacheEntry(stamp_of(row), orjson.dumps(row.document))


def _live(head: Record, entry: CacheEntry) -> PublishedProduct:
    reasons = tuple(map(Problem.from_json, head.unsellable or ()))
    product = Product.model_validate_json(entry.document)
    return PublishedProduct(head.id, head.merchant_id, head.product_key, head.version, product, reasons)
