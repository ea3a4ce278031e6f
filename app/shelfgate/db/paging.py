"""Paging by key. OFFSET would read every earlier row again."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Connection

from shelfgate.db.bulk import Query, Record

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    rows: list[Record]
    next_after: int | None  # pass it as `after` for the next page


def page_of(
    conn: Connection,
    query: Query,
    key: Column[Any],
    after: int | None,
    *,
    newest_first: bool = False,
    size: int = PAGE_SIZE,
) -> Page:
    if after is not None:
        query = query.where(key < after if newest_first else key > after)
    rows = list(conn.execute(query.order_by(key.desc() if newest_first else key).limit(size + 1)))
    return Page(rows[:size], rows[size - 1]._mapping[key] if len(rows) > size else None)
