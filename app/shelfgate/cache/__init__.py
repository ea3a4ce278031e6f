"""Published products in Redis, where there is one. Without it, or while it is away, reads go to the database."""

from shelfgate.cache.reading import published

__all__ = ["published"]
