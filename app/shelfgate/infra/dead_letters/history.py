"""What has happened to each dead letter since it was posted."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.infra.db import Record, insert_many
from shelfgate.infra.db.tables import dead_letter_event as event

_SHOWN = 200

HistoryEntry = tuple[int, str, dict[str, Any]]  # a dead letter's id, what happened, and its details


def record(conn: Connection, actor: str | None, entries: Iterable[HistoryEntry]) -> None:
    """Add entries to dead letters' histories. With no actor, Shelfgate caused them."""
    about = {"actor": actor, "created_at": clock.now()}
    insert_many(conn, event, [{"letter_id": n, "kind": kind, "detail": what} | about for n, kind, what in entries])


def entries_of(conn: Connection, dead_letter_id: int) -> Sequence[Record]:
    """Return a dead letter's latest history entries, oldest first."""
    query = select(event).where(event.c.letter_id == dead_letter_id).order_by(event.c.id.desc()).limit(_SHOWN)
    return conn.execute(query).all()[::-1]
