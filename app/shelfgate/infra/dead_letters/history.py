"""What has happened to each letter since it was posted."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.infra.db import Record, insert_many
from shelfgate.infra.db.tables import dead_letter_event as event

_SHOWN = 200

Happening = tuple[int, str, dict[str, Any]]  # a letter's id, what happened, and its details


def record(conn: Connection, actor: str | None, happenings: Iterable[Happening]) -> None:
    """Without an actor, it happened by itself."""
    about = {"actor": actor, "created_at": clock.now()}
    insert_many(conn, event, [{"letter_id": n, "kind": kind, "detail": what} | about for n, kind, what in happenings])


def of_letter(conn: Connection, letter_id: int) -> Sequence[Record]:
    """The latest, oldest first."""
    query = select(event).where(event.c.letter_id == letter_id).order_by(event.c.id.desc()).limit(_SHOWN)
    return conn.execute(query).all()[::-1]
