"""Reading the dead letters of products whose documents failed a check."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, select

from shelfgate.errors import Problem
from shelfgate.infra.db import Database, Page, all_pages, page_of
from shelfgate.infra.db.tables import dead_letter, merchant
from shelfgate.infra.dead_letters import OPEN, ErrorStage
from shelfgate.model.json_lines import json_line

_OPEN = (dead_letter.c.error_stage == ErrorStage.JSONLD) & dead_letter.c.status.in_(OPEN)


def by_category(conn: Connection) -> dict[str, int]:
    category = dead_letter.c.category_code
    return {row[0]: row[1] for row in conn.execute(select(category, func.count()).where(_OPEN).group_by(category))}


def listing(conn: Connection, category: str, after: int | None, size: int = 50) -> Page:
    query = select(dead_letter, merchant.c.code.label("merchant_code")).where(_OPEN)
    query = query.join(merchant, merchant.c.id == dead_letter.c.merchant_id)
    if category:
        query = query.where(dead_letter.c.category_code == category)
    return page_of(conn, query, dead_letter.c.id, after, size=size)


def lines(db: Database, category: str = "") -> Iterator[bytes]:
    """Yield the lines of `deadletter.jsonl`. No connection is held between them, so the reader may be slow."""
    for rows in all_pages(lambda after: db.fetch(listing, category, after, size=1000)):
        for row in rows:
            problem = Problem.from_json(row.problem)
            line = {
                "merchant": row.merchant_code,
                "product": row.object_key,
                "product_id": row.spu_id,
                "category": row.category_code,
                "error_code": row.error_code,
                "field": problem.field,
                "error_message": problem.message,
                "suggestion": problem.remedy,
                "since": row.created_at,
            }
            yield json_line(line)
