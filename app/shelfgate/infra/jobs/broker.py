"""The connection to the Redis that RQ uses, and whether it works."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from shelfgate.infra.site import Site

if TYPE_CHECKING:
    from redis import Redis

RETRY_SECONDS = 3  # after a failure, so that a frozen Redis costs one time-out now and then and not one for each call
_TIMEOUT_SECONDS = 1
_PROBE_KEY = "shelfgate:probe"


def connect(url: str, timeout: float) -> Redis:
    """A client that fails quickly. It tries again only once, for a connection that has gone stale."""
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    retry = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))
    return redis.Redis.from_url(url, socket_connect_timeout=_TIMEOUT_SECONDS, socket_timeout=timeout, retry=retry)


class Broker:
    """One process's Redis client, with its latest failure."""

    def __init__(self, url: str) -> None:
        self._redis = connect(url, _TIMEOUT_SECONDS)
        self._failure, self._retry_at = "", 0.0

    def attempt(self, action: Callable[[Redis], object]) -> str | None:
        """Run `action`, unless Redis has just failed. Returns why Redis is unavailable, or None if it worked."""
        from redis import RedisError

        if time.monotonic() < self._retry_at:
            return self._failure
        try:
            action(self._redis)
        except RedisError as error:
            self._failure, self._retry_at = str(error) or type(error).__name__, time.monotonic() + RETRY_SECONDS
            return self._failure
        return None


@cache
def broker_at(url: str) -> Broker:
    return Broker(url)


def redis_failure(site: Site) -> str | None:
    """Why the site's Redis is unavailable; None if it works or is not set.

    The check writes, since a Redis that is full or read-only answers a ping and takes no message.
    """
    url = site.settings.redis_url
    return broker_at(url).attempt(lambda redis: redis.set(_PROBE_KEY, 1, ex=60)) if url else None
