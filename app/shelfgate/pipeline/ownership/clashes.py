"""Queries for clashes: overridden fields whose supplier sends a value other than the live one."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, select, true

from shelfgate.infra.db import Page, page_of
from shelfgate.infra.db.tables import field_override

MOST_COUNTED = 10_000

_columns = field_override.c
_CLASHES = _columns.clashes == true()


def count(conn: Connection, supplier_id: int) -> int:
    """Count a supplier's clashes, up to MOST_COUNTED."""
    found = select(_columns.spu_id).where(_CLASHES, _columns.supplier_id == supplier_id).limit(MOST_COUNTED)
    return conn.execute(select(func.count()).select_from(found.subquery())).scalar_one()


def products(conn: Connection, conditions: Iterable[ColumnElement[bool]], after: int | None) -> Page:
    """Return a page of the ids of the products that have a clash, newest first."""
    query = select(_columns.spu_id).distinct().where(_CLASHES, *conditions)
    return page_of(conn, query, _columns.spu_id, after, newest_first=True, size=25)
