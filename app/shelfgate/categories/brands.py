"""The brands that the catalog knows."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.db import fetch_in, upsert_many
from shelfgate.db.tables import brand
from shelfgate.model.keys import fold


def add_brands(conn: Connection, names: Iterable[str]) -> None:
    """A brand that is already known keeps its spelling."""
    wanted = {fold(name): name for name in names}
    known = {row.name_key for row in fetch_in(conn, select(brand.c.name_key), brand.c.name_key, wanted)}
    now = clock.now()
    rows = [{"name_key": key, "name": wanted[key], "created_at": now} for key in sorted(wanted.keys() - known)]
    upsert_many(conn, brand, rows, keep=("name", "created_at"))
