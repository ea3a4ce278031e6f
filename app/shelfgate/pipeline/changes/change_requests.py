"""Change requests: one for each product that a task changes, from the moment its plan is applied."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from shelfgate import clock
from shelfgate.infra.db import Record, advance_counter, chunks, fetch_in, upsert_many
from shelfgate.infra.db.rows import ChangeRequestRow
from shelfgate.infra.db.tables import change_request as change
from shelfgate.infra.jobs import Lane, NewJob, enqueue
from shelfgate.pipeline import figures, staging
from shelfgate.pipeline.risk import Assessment
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import WAITING, ChangeStatus, ItemStatus
from shelfgate.pipeline.task_updates import TaskUpdates

QUEUE_COUNTER = "review_queue"


def named(task_id: int, item_no: int) -> ColumnElement[bool]:
    return (change.c.task_id == task_id) & (change.c.item_no == item_no)


def find(conn: Connection, task_id: int, item_no: int) -> ChangeRequestRow | None:
    return conn.execute(select(change).where(named(task_id, item_no))).first()


def waiting_for(
    conn: Connection, merchant_id: int, keys: Iterable[str], *, lock: bool = False
) -> list[ChangeRequestRow]:
    """The changes to these products that wait for review, oldest task first."""
    # The status is tested here, so that the database goes by the keys and not through the whole queue.
    query = select(change.c.task_id, change.c.item_no, change.c.status).where(change.c.merchant_id == merchant_id)
    found = [row for row in fetch_in(conn, query, change.c.product_key, keys) if row.status in WAITING]
    return [row for row in fetch(conn, found, lock=lock) if row.status in WAITING]


def fetch(conn: Connection, wanted: Iterable[Any], *, lock: bool = False) -> list[Record]:
    """The changes that have the `task_id` and `item_no` of those in `wanted`, with a statement for each task."""
    rows = []
    for task_id, item_nos in by_task(wanted).items():
        query = select(change).where(change.c.task_id == task_id).order_by(change.c.item_no)
        rows += fetch_in(conn, query.with_for_update() if lock else query, change.c.item_no, item_nos)
    return rows


def by_task(rows: Iterable[Any]) -> dict[int, list[int]]:
    item_nos: dict[int, list[int]] = {}
    for task_id, item_no in sorted({(row.task_id, row.item_no) for row in rows}):
        item_nos.setdefault(task_id, []).append(item_no)
    return item_nos


def set_status(conn: Connection, rows: Iterable[ChangeRequestRow], status: ChangeStatus, **values: Any) -> None:
    for task_id, item_nos in by_task(rows).items():
        which = (change.c.task_id == task_id) & change.c.item_no.in_(item_nos)
        conn.execute(update(change).where(which).values(status=status, **values))


def save(conn: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Those that wait take the queue's next position, which a group verdict given before now does not reach."""
    if waiting := [row for row in rows if row["status"] in WAITING]:
        (position,) = advance_counter(conn, QUEUE_COUNTER, 1)
        for row in waiting:
            row["queue_position"] = position
    upsert_many(conn, change, rows)


def risk_columns(assessment: Assessment) -> dict[str, Any]:
    return {"risk_level": assessment.level, "risk_score": assessment.score, "risk": assessment.to_json()}


def proposal(row: ChangeRequestRow) -> tuple[object, ...]:
    """Equal for changes that propose the very same thing."""
    return row.merchant_id, row.product_key, row.base_version, row.payload_hash


def with_duplicates(conn: Connection, rows: Iterable[ChangeRequestRow]) -> list[ChangeRequestRow]:
    """Those of the changes that still wait, and all that are joined with them, locked."""
    proposals = {proposal(row) for row in rows}
    return [row for row in _waiting_beside(conn, proposals) if proposal(row) in proposals]


def promote_duplicates(conn: Connection, gone: Iterable[ChangeRequestRow]) -> None:
    """When a change leaves the queue undecided, one that had joined it takes its place."""
    proposals = {proposal(row) for row in gone}
    waiting = _waiting_beside(conn, proposals)
    led = {proposal(row) for row in waiting if row.status == ChangeStatus.PENDING}
    heirs = {proposal(row): row for row in reversed(waiting) if proposal(row) in proposals - led}
    set_status(conn, heirs.values(), ChangeStatus.PENDING)


def approve(
    conn: Connection, updates: TaskUpdates, rows: Sequence[ChangeRequestRow], reviewer: str, **values: Any
) -> None:
    """Hand locked, waiting changes to the publishing job."""
    set_status(conn, rows, ChangeStatus.APPROVED, reviewer_id=reviewer, decided_at=clock.now(), **values)
    count_verdicts(updates, rows)
    for staged in staging.of_changes(conn, rows).values():
        updates.move(staged.task_id, staged.items, ItemStatus.REVIEWING, ItemStatus.PUBLISHING)
    lane = Lane.QUICK if len(rows) < BATCH // 10 else Lane.BULK
    enqueue(
        conn,
        [
            NewJob("publish", lane, task_id, {"start": some[0], "stop": some[-1] + 1})
            for task_id, item_nos in by_task(rows).items()
            for some in chunks(item_nos, BATCH)
        ],
    )


def count_verdicts(updates: TaskUpdates, rows: Iterable[ChangeRequestRow], *, declined: bool = False) -> None:
    now = clock.now()
    for row in rows:
        updates.increment(row.task_id, figures.VERDICTS)
        updates.increment(row.task_id, figures.DECLINED, declined)
        updates.increment(row.task_id, figures.REVIEW_MS, figures.milliseconds(row.queued_at or now, now))


def void_verdict(updates: TaskUpdates, row: ChangeRequestRow) -> None:
    """An approved change is back in the queue, and will be counted with its next verdict."""
    assert row.queued_at and row.decided_at
    updates.increment(row.task_id, figures.VERDICTS, -1)
    updates.increment(row.task_id, figures.REVIEW_MS, -figures.milliseconds(row.queued_at, row.decided_at))


def _waiting_beside(conn: Connection, proposals: set[tuple[Any, ...]]) -> list[ChangeRequestRow]:
    return [
        row
        for merchant_id in sorted({merchant for merchant, *_ in proposals})
        for row in waiting_for(conn, merchant_id, (key for _, key, *_ in proposals), lock=True)
    ]
