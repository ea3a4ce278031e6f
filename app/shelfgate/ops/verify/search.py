"""Checks of the search index, and of the counts that the quality pages show."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, literal, select

from shelfgate.catalog import outbox
from shelfgate.channels.quality.records import ISSUE, SCORE
from shelfgate.channels.search import documents, postings
from shelfgate.channels.search.consumer import SEARCH
from shelfgate.infra.db import occupied_ranges
from shelfgate.infra.db.tables import quality_issue, quality_score, quality_tally, spu


def index_is_current(conn: Connection) -> Iterator[str]:
    """Compare the index with the live tables, once the consumer has caught up."""
    if outbox.watermark(conn, SEARCH.name) < outbox.head(conn):
        return
    for ids in occupied_ranges(conn, spu.c.id, postings.BLOCK):
        for spu_id in sorted(postings.differing(conn, ids.start // postings.BLOCK, documents.live_terms(conn, ids))):
            yield f"product {spu_id}: the index has other words than the product"


def tallies(conn: Connection) -> Iterator[str]:
    scores = select(quality_score.c.merchant_id, literal(SCORE), quality_score.c.score, func.count())
    issues = select(quality_issue.c.merchant_id, literal(ISSUE), quality_issue.c.kind, func.count())
    both = scores.group_by("merchant_id", "score").union_all(issues.group_by("merchant_id", "kind"))
    counted = {tuple(row[:3]): row[3] for row in conn.execute(both)}
    stored = {tuple(row[:3]): row[3] for row in conn.execute(select(quality_tally))}
    for key in sorted({*counted, *stored}):
        if (rows := counted.get(key, 0)) != (tally := stored.get(key, 0)):
            yield f"merchant {key[0]}, {key[1]} {key[2]}: {rows} products are counted as {tally}"
