"""The schema, and access to it that behaves alike on SQLite and MySQL."""

from shelfgate.infra.db.bulk import (
    Query,
    Record,
    advance_counter,
    among,
    chunks,
    counter_value,
    delete_in,
    fetch_in,
    insert_many,
    upsert_many,
)
from shelfgate.infra.db.engine import Database, is_transient, retrying
from shelfgate.infra.db.paging import Page, as_written, keys_across, occupied_ranges, page_of

__all__ = [
    "Database",
    "Page",
    "Query",
    "Record",
    "advance_counter",
    "among",
    "as_written",
    "chunks",
    "counter_value",
    "delete_in",
    "fetch_in",
    "insert_many",
    "is_transient",
    "keys_across",
    "occupied_ranges",
    "page_of",
    "retrying",
    "upsert_many",
]
