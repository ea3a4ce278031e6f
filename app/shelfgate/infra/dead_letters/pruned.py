"""Telling a dead letter that retention has deleted from one that never existed."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from shelfgate.errors import RetentionCode
from shelfgate.infra.db.tables import dead_letter
from shelfgate.infra.site import store_setting, stored_setting

_HIGHEST = "highest_pruned_letter"


def record_pruned(conn: Connection, dead_letter_ids: Collection[int]) -> None:
    if dead_letter_ids:
        store_setting(conn, _HIGHEST, max(*dead_letter_ids, stored_setting(conn, _HIGHEST, 0)))


def refuse_if_pruned(conn: Connection, dead_letter_id: int) -> None:
    kept = select(dead_letter.c.id).where(dead_letter.c.id == dead_letter_id)
    if 0 < dead_letter_id <= stored_setting(conn, _HIGHEST, 0) and conn.scalar(kept) is None:
        raise RetentionCode.RECORD_PRUNED.refusal()
