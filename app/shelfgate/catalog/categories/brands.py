"""The list of known brands."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.catalog.categories import mappings
from shelfgate.catalog.categories.list_entries import matches, validate_text
from shelfgate.catalog.categories.lookup import MasterDataKind
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Page, fetch_in, page_of, upsert_many
from shelfgate.infra.db.tables import brand
from shelfgate.model.keys import fold


def add_brands(conn: Connection, names: Iterable[str]) -> list[str]:
    """Add brands and return the new ones. A brand that is already known keeps its spelling."""
    wanted = {fold(name): name for name in names}
    known = {row.name_key for row in fetch_in(conn, select(brand.c.name_key), brand.c.name_key, wanted)}
    now, new = clock.now(), {key: wanted[key] for key in sorted(wanted.keys() - known)}
    rows = [{"name_key": key, "name": name, "created_at": now} for key, name in new.items()]
    upsert_many(conn, brand, rows, keep=("name", "created_at"))
    return list(new.values())


def listing(conn: Connection, search: str, after: Any) -> Page:
    return page_of(conn, select(brand).where(matches(brand.c.name_key, search)), brand.c.name_key, after)


def add(conn: Connection, by: Actor, lines: str) -> list[str]:
    """Add the brands typed one on each line, and return the new ones."""
    typed = [line for line in lines.splitlines() if line.strip()] or [""]
    if added := add_brands(conn, [validate_text("names", _("Names"), line) for line in typed]):
        audit.record(conn, by.name, "brand.added", names=added[:100], count=len(added))
    return added


def remove(conn: Connection, by: Actor, name: str) -> None:
    """Remove a brand. Products keep its name, but categories that need a known brand stop accepting it."""
    mappings.check_unused(conn, MasterDataKind.BRAND, name)
    if conn.execute(brand.delete().where(brand.c.name_key == fold(name))).rowcount:
        audit.record(conn, by.name, "brand.removed", name=name)
