"""Published products in Redis, where there is one. Without it, or while it is away, reads go to the database."""

from shelfgate.channels.cache.read_through import published
