"""Reading issues and scores. Counts come from the tallies, so they cost the same at any size."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from shelfgate.channels.quality.kinds import IssueKind
from shelfgate.channels.quality.records import ISSUE, SCORE
from shelfgate.channels.quality.score import FULL_SCORE
from shelfgate.infra.db import Page, Query, Record, fetch_in
from shelfgate.infra.db.paging import PAGE_SIZE, page_of
from shelfgate.infra.db.tables import (
    inspection_run as run,
    merchant,
    quality_issue as issue,
    quality_score,
    quality_tally,
    spu,
)

BANDS = (range(50), range(50, 60), range(60, 70), range(70, 80), range(80, 90), range(90, FULL_SCORE + 1))
_ID_BITS = 48  # a page of scores goes on after a score and a product, packed into one number


@dataclass(frozen=True)
class Summary:
    issues: dict[IssueKind, int]  # how many products have each; every kind is there
    scores: dict[int, int]  # how many products have each score
    inspected_at: datetime | None  # when the last whole inspection ended

    @property
    def open_issues(self) -> int:
        return sum(self.issues.values())

    @property
    def products(self) -> int:
        return sum(self.scores.values())

    @property
    def average(self) -> float | None:
        return round(sum(score * n for score, n in self.scores.items()) / self.products, 1) if self.products else None

    @property
    def bands(self) -> list[tuple[range, int]]:
        return [(band, sum(self.scores.get(score, 0) for score in band)) for band in BANDS]


def summary(conn: Connection, merchant_id: int | None = None) -> Summary:
    tally = quality_tally.c
    query = select(tally.subject, tally.value, func.sum(tally.products)).group_by(tally.subject, tally.value)
    rows = conn.execute(query if merchant_id is None else query.where(tally.merchant_id == merchant_id)).all()
    ended = select(run.c.finished_at).where(run.c.finished_at.is_not(None)).order_by(run.c.id.desc()).limit(1)
    return Summary(
        dict.fromkeys(IssueKind, 0) | {IssueKind(value): int(n) for subject, value, n in rows if subject == ISSUE},
        {value: int(n) for subject, value, n in rows if subject == SCORE and n},
        conn.scalar(ended),
    )


def products_with(conn: Connection, kind: IssueKind, after: int, limit: int) -> list[int]:
    query = select(issue.c.spu_id).where(issue.c.kind == int(kind), issue.c.spu_id > after)
    return list(conn.scalars(query.order_by(issue.c.spu_id).limit(limit)))


def issues(conn: Connection, kind: IssueKind, merchant_id: int | None, after: int | None) -> Page:
    query = select(issue.c.spu_id, issue.c.opened_at).where(issue.c.kind == int(kind))
    if merchant_id is not None:
        query = query.where(issue.c.merchant_id == merchant_id)
    return page_of(conn, query, issue.c.spu_id, after, newest_first=True)


def lowest(
    conn: Connection, merchant_id: int | None, scores: range, after: int | None = None, size: int = PAGE_SIZE
) -> Page:
    score, spu_id = quality_score.c.score, quality_score.c.spu_id
    query: Query = select(spu_id, score).limit(size + 1)
    if merchant_id is not None:
        query = query.where(quality_score.c.merchant_id == merchant_id)
    last_score, last_id = divmod(max(after or 0, scores[0] << _ID_BITS), 1 << _ID_BITS)
    # Two ranges of the index. With one condition, the database would read all who share the last score.
    ties = query.where(score == last_score, score <= scores[-1], spu_id > last_id).order_by(spu_id)
    higher = query.where(score > last_score, score <= scores[-1]).order_by(score, spu_id)
    rows = [*conn.execute(ties), *conn.execute(higher)]
    last = rows[size - 1] if len(rows) > size else None
    return Page(rows[:size], (last.score << _ID_BITS) + last.spu_id if last else None)


@dataclass(frozen=True)
class ListedProduct:
    product: Record
    kinds: list[IssueKind]


def products_on(conn: Connection, page: Page) -> dict[int, ListedProduct]:
    """Load a page's products. A join in the page's own query could lead the database away from its index."""
    spu_ids = [row.spu_id for row in page.rows]
    shown = (spu.c.id, spu.c.title, spu.c.display_key, spu.c.images, spu.c.status, quality_score.c.score)
    query = select(*shown, merchant.c.name.label("merchant_name")).select_from(spu).join(merchant)
    query = query.outerjoin(quality_score, quality_score.c.spu_id == spu.c.id)
    listed = {row.id: ListedProduct(row, []) for row in fetch_in(conn, query, spu.c.id, spu_ids)}
    kinds = select(issue.c.spu_id, issue.c.kind).where(issue.c.kind.in_(list(map(int, IssueKind))))
    for spu_id, kind in fetch_in(conn, kinds.order_by(issue.c.kind), issue.c.spu_id, spu_ids):
        listed[spu_id].kinds.append(IssueKind(kind))
    return listed
