"""Reading a product through the cache. The database names the version, so the cache can never serve an older one."""

from collections.abc import Collection
from contextlib import suppress

import orjson
from pydantic import ValidationError
from sqlalchemy import Connection, bindparam, select

from shelfgate import catalog
from shelfgate.catalog import PublishedProduct
from shelfgate.channels.cache.store import CacheEntry, CacheUnreachable, cache_at, stamp_of
from shelfgate.errors import Problem
from shelfgate.infra.db import Record, fetch_in
from shelfgate.infra.db.tables import snapshot, spu
from shelfgate.infra.site import Site
from shelfgate.model.document import Product
from shelfgate.model.upgrades import upgraded

VERSIONS = select(spu.c.id, spu.c.merchant_id, spu.c.product_key, spu.c.version, spu.c.updated_at, spu.c.unsellable)
_VERSION = VERSIONS.where(spu.c.id == bindparam("spu_id"))
_WITH_DOCUMENT = VERSIONS.add_columns(snapshot.c.format, snapshot.c.document).join(
    snapshot, (snapshot.c.spu_id == spu.c.id) & (snapshot.c.version == spu.c.version)
)


def published(site: Site, conn: Connection, spu_id: int) -> PublishedProduct | None:
    """Return a product as `catalog.by_id` does. The caller checks whose it is, and holds no write transaction."""
    store = cache_at(site.settings.redis_url) if site.settings.redis_url else None
    if store is None or store.is_backing_off:
        return catalog.by_id(conn, [spu_id]).get(spu_id)
    head = conn.execute(_VERSION, {"spu_id": spu_id}).first()
    if head is None:
        return None
    with suppress(CacheUnreachable, ValidationError):
        entry = store.get(spu_id)
        if entry and entry.stamp == stamp_of(head):
            return _published_product(head, entry)
    row = conn.execute(_WITH_DOCUMENT.where(spu.c.id == spu_id)).one()
    entry = _entry(row)
    if not store.is_backing_off:
        with suppress(CacheUnreachable):
            store.put(spu_id, entry)
    return _published_product(row, entry)


def entries(conn: Connection, spu_ids: Collection[int]) -> dict[int, CacheEntry]:
    return {row.id: _entry(row) for row in fetch_in(conn, _WITH_DOCUMENT, spu.c.id, spu_ids)}


def _entry(row: Record) -> CacheEntry:
    return CacheEntry(stamp_of(row), orjson.dumps(upgraded(row.format, row.document)))


def _published_product(head: Record, entry: CacheEntry) -> PublishedProduct:
    reasons = tuple(map(Problem.from_json, head.unsellable or ()))
    product = Product.model_validate_json(entry.document)
    return PublishedProduct(head.id, head.merchant_id, head.product_key, head.version, product, reasons)
