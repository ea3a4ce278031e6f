"""The cities that a resource can be in."""

from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate.catalog.categories import mappings
from shelfgate.catalog.categories.list_entries import matches, validate_code, validate_countries, validate_text
from shelfgate.catalog.categories.lookup import MasterDataKind
from shelfgate.errors import ActionCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import Page, Record, page_of
from shelfgate.infra.db.tables import city
from shelfgate.model.keys import fold


def listing(conn: Connection, search: str, after: Any) -> Page:
    query = select(city).where(matches(city.c.name_key, search) | (city.c.code == search.strip().upper()))
    return page_of(conn, query, city.c.code, after)


def find(conn: Connection, code: str) -> Record | None:
    return conn.execute(select(city).where(city.c.code == code)).first()


def save(conn: Connection, by: Actor, code: str, name: str, country: str, *, is_new: bool) -> None:
    code, name = validate_code(code), validate_text("name", _("Name"), name)
    country_code = next(iter(validate_countries("country", _("Country"), country)), None)
    values = {"name": name, "name_key": fold(name), "country": country_code}
    if not find(conn, code):
        conn.execute(city.insert().values(code=code, **values))
    elif is_new:
        raise ActionCode.NAME_TAKEN.refusal("code", value=code)
    else:
        conn.execute(update(city).where(city.c.code == code).values(values))
    audit.record(conn, by.name, "city.saved", code=code, name=name, country=country_code)


def remove(conn: Connection, by: Actor, code: str) -> None:
    """Remove a city. Products keep its code, but no other product can be given it."""
    mappings.check_unused(conn, MasterDataKind.CITY, code)
    if conn.execute(city.delete().where(city.c.code == code)).rowcount:
        audit.record(conn, by.name, "city.removed", code=code)
