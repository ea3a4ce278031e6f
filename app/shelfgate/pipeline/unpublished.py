"""Why a product that someone looks for is not in the catalog: it waits for review, or its row failed."""

from itertools import islice
from typing import NamedTuple

from sqlalchemy import Connection, select

from shelfgate.errors import Problem
from shelfgate.infra.accounts import Actor
from shelfgate.infra.blobs import BlobStore
from shelfgate.infra.db import fetch_in
from shelfgate.infra.db.tables import change_request as change, dead_letter, item, merchant, task
from shelfgate.model.keys import MAX_KEY_LENGTH, fold
from shelfgate.pipeline import items, row_search
from shelfgate.pipeline.statuses import ChangeStatus, ItemStatus

_LIMIT = 10


class UnpublishedRow(NamedTuple):
    name: str
    merchant_name: str
    task_id: str
    task_title: str
    item_no: int
    problem: Problem | None = None  # None while it waits for review


def find(conn: Connection, blobs: BlobStore, actor: Actor, text: str) -> list[UnpublishedRow]:
    """Find waiting changes by key, SKU code or title, and failed rows by key or, if recent, by any cell."""
    text = text[:MAX_KEY_LENGTH]
    origin = (merchant.c.name, task.c.public_id, task.c.title)
    visible, waits = actor.sees(merchant.c.id), change.c.status == ChangeStatus.PENDING
    with_code = select(item.c.product_key).where(
        item.c.task_id.in_(select(change.c.task_id).where(waits).correlate(None)),
        item.c.status == ItemStatus.REVIEWING,
        item.c.object_key == text,
    )
    keys = {fold(text), *conn.scalars(with_code.limit(100))}
    waiting = (
        select(change.c.title, *origin, change.c.item_no)
        .select_from(change.join(task, task.c.id == change.c.task_id).join(merchant))
        .where(visible, waits, change.c.product_key.in_(keys) | change.c.title.icontains(text, autoescape=True))
    )
    columns = dead_letter.c
    failed = (
        select(columns.object_key, *origin, columns.item_no, columns.problem)
        .select_from(dead_letter.join(task, task.c.id == columns.task_id).join(merchant))
        .where(columns.merchant_id.in_(conn.scalars(select(merchant.c.id).where(visible)).all()))
        .where(columns.resolved_at.is_(None), columns.product_key == fold(text), columns.item_no.is_not(None))
    )
    found = [UnpublishedRow(*row) for row in conn.execute(waiting.limit(_LIMIT))]
    rows = conn.execute(failed.limit(_LIMIT))
    found += [UnpublishedRow(*row[:-1])._replace(problem=Problem.from_json(row.problem)) for row in rows]
    listed = {(attempt.task_id, attempt.item_no) for attempt in found}
    return found + [row for row in _failed(conn, blobs, actor, text) if (row.task_id, row.item_no) not in listed]


def _failed(conn: Connection, blobs: BlobStore, actor: Actor, text: str) -> list[UnpublishedRow]:
    found = list(islice(row_search.failed_rows(conn, blobs, actor, text), _LIMIT))
    merchants = fetch_in(conn, select(merchant.c.id, merchant.c.name), merchant.c.id, (t.merchant_id for t, _ in found))
    names = {row.id: row.name for row in merchants}
    problems = {
        task_id: items.problems(conn, task_id, (row.item_no for _, row in found if row.task_id == task_id))
        for task_id in {row.task_id for _, row in found}
    }
    return [
        UnpublishedRow(
            row.object_key or text, names[sent.merchant_id], sent.public_id, sent.title, row.item_no, problem
        )
        for sent, row in found
        for problem in problems[row.task_id][row.item_no][:1]
    ]
