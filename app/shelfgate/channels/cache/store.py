"""Published documents in Redis. Each entry is stamped, so that a reader can tell whether it is the newest."""

from __future__ import annotations

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from shelfgate.infra.db import Record

if TYPE_CHECKING:
    from redis import Redis

log = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)
BACK_OFF_SECONDS = 5  # after a failure, so that an outage costs one time-out now and then and not one for each read
_TIMEOUT_SECONDS = 0.5
_STAMP_BYTES = 64


class CacheUnreachable(Exception):
    """Redis did not answer, or refused."""


class CacheEntry(NamedTuple):
    stamp: bytes
    document: bytes  # JSON


def stamp_of(product: Record) -> bytes:
    """Stamp a version with its publish time too, since a site and its restored copy may share a Redis database."""
    return f"{product.version} {product.updated_at.isoformat()}".encode()


def key_of(spu_id: int) -> str:
    return f"shelfgate:product:{spu_id}"


class ProductCache:
    def __init__(self, url: str) -> None:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        waits = {"socket_connect_timeout": _TIMEOUT_SECONDS, "socket_timeout": _TIMEOUT_SECONDS}
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1), **waits)
        self._failed_at: float | None = None

    @property
    def is_backing_off(self) -> bool:
        return self._failed_at is not None and time.monotonic() - self._failed_at < BACK_OFF_SECONDS

    def get(self, spu_id: int) -> CacheEntry | None:
        with self._connection() as redis:
            value = redis.get(key_of(spu_id))
        return CacheEntry(*value.partition(b"\n")[::2]) if isinstance(value, bytes) else None

    def stamps(self, spu_ids: Collection[int]) -> dict[int, bytes]:
        """Return the stamps of the products that have an entry, without fetching their documents."""
        with self._connection() as redis, redis.pipeline(transaction=False) as pipeline:
            for spu_id in spu_ids:
                pipeline.getrange(key_of(spu_id), 0, _STAMP_BYTES)
            heads = pipeline.execute()
        return {spu_id: head.partition(b"\n")[0] for spu_id, head in zip(spu_ids, heads, strict=True) if head}

    def put(self, spu_id: int, entry: CacheEntry) -> None:
        with self._connection() as redis:
            redis.set(key_of(spu_id), b"\n".join(entry), ex=KEPT_FOR)

    def replace(self, entries: dict[int, CacheEntry]) -> None:
        """Replace existing entries. Each keeps its expiry, so an unread product expires though it changes."""
        with self._connection() as redis, redis.pipeline(transaction=False) as pipeline:
            for spu_id, entry in entries.items():
                pipeline.set(key_of(spu_id), b"\n".join(entry), xx=True, keepttl=True)
            pipeline.execute()

    @contextmanager
    def _connection(self) -> Iterator[Redis]:
        from redis import RedisError

        try:
            yield self._redis
        except RedisError as error:
            log.warning("the product cache is unavailable, so products are read from the database: %s", error)
            self._failed_at = time.monotonic()
            raise CacheUnreachable(str(error)) from error
        self._failed_at = None


@cache
def cache_at(url: str) -> ProductCache:
    return ProductCache(url)
