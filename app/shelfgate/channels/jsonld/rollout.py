"""How each category's documents reach its pages. Switching touches no artifact."""

from enum import StrEnum

from sqlalchemy import Connection, select

from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import upsert_many
from shelfgate.infra.db.tables import jsonld_rollout


class RolloutMode(StrEnum):
    OFF = "off"
    INLINE = "inline"
    EDGE = "edge"


def modes(conn: Connection) -> dict[str, RolloutMode]:
    """Return the mode of each category that is not served inline."""
    rows = conn.execute(select(jsonld_rollout).where(jsonld_rollout.c.mode != RolloutMode.INLINE))
    return {row.category_code: RolloutMode(row.mode) for row in rows}


def switch(conn: Connection, by: Actor, category: str, mode: RolloutMode) -> None:
    upsert_many(conn, jsonld_rollout, [{"category_code": category, "mode": mode}])
    audit.record(conn, by.name, "jsonld.rollout", category=category, mode=mode)
