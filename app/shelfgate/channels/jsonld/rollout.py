"""How each category's documents reach its pages. Switching touches no artifact."""

from enum import StrEnum

from sqlalchemy import Connection, select

from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import jsonld_rollout


class Mode(StrEnum):
    OFF = "off"
    INLINE = "inline"
    EDGE = "edge"


def modes(conn: Connection) -> dict[str, Mode]:
    """The categories that are not served inline."""
    rows = conn.execute(select(jsonld_rollout).where(jsonld_rollout.c.mode != Mode.INLINE))
    return {row.category_code: Mode(row.mode) for row in rows}


def switch(conn: Connection, by: Actor, category: str, mode: Mode) -> None:
    upsert_many(conn, jsonld_rollout, [{"category_code": category, "mode": mode}])
    audit.record(conn, by.name, "jsonld.rollout", category=category, mode=mode)
