"""Posting dead letters, recording the outcomes of their retries, and closing them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from shelfgate import clock
from shelfgate.errors import Problem
from shelfgate.infra.db import DeadLetterRow, chunks, insert_many, upsert_many
from shelfgate.infra.db.tables import dead_letter
from shelfgate.infra.dead_letters import history
from shelfgate.infra.dead_letters.kinds import DeadLetterStatus, ErrorStage, ErrorType, Resend, after_failure
from shelfgate.infra.jobs import NewJob

IS_OPEN = dead_letter.c.resolved_at.is_(None)
# Matches the dead letters whose retry has begun and has no outcome yet.
IS_SENT = (dead_letter.c.status == DeadLetterStatus.RETRYING) & dead_letter.c.next_retry_at.is_(None)


@dataclass(frozen=True)
class NewDeadLetter:
    """A dead letter to post. To make it retryable, give `resend` or a `job`.

    A retry enqueues the job with the dead letter's id as the argument `letter`. Its handler then calls
    `mark_succeeded` or `mark_failed_again`, and posts no second one. Only the type RETRYABLE is retried automatically.
    """

    stage: ErrorStage
    type: ErrorType
    problem: Problem
    object_key: str
    merchant_id: int | None = None
    task_id: int | None = None
    item_no: int | None = None
    spu_id: int | None = None
    category_code: str | None = None
    product_key: str | None = None  # folded; only for a task's rows, and empty for a file or a row without a key
    consumer: str | None = None
    resend: Resend | None = None
    job: NewJob | None = None
    payload: Mapping[str, Any] = field(default_factory=dict)


def post(conn: Connection, new_rows: Iterable[NewDeadLetter]) -> None:
    now = clock.now()
    rows: list[dict[str, Any]] = [_columns(new) | {"first_task_id": new.task_id, "created_at": now} for new in new_rows]
    insert_many(conn, dead_letter, [row | _next_step(row["error_type"], 0, row["resend"]) for row in rows])


def replace(conn: Connection, pairs: Collection[tuple[DeadLetterRow, NewDeadLetter]]) -> None:
    """Overwrite each locked dead letter with a later failure of the same thing. It keeps its age and its assignee."""
    rows, entries = [], []
    for old, new in pairs:
        row = old._asdict() | _columns(new) | {"retry_task_id": None}
        row |= _next_step(new.type, old.retry_count, row["resend"], old.assignee)
        is_retry = old.retry_task_id == new.task_id
        rows.append(row if is_retry else row | {"first_task_id": new.task_id})
        if is_retry:  # a daily file would add a line each day
            entries.append((old.id, "failed", {"problem": row["problem"]}))
    upsert_many(conn, dead_letter, rows)
    history.record(conn, None, entries)


def begin_retry(conn: Connection, which: ColumnElement[bool]) -> list[DeadLetterRow]:
    """Count a retry for each of these open dead letters, and return their updated rows."""
    chosen = dead_letter.c.id.in_([row.id for row in lock_open(conn, which)])
    begun = {"status": DeadLetterStatus.RETRYING, "next_retry_at": None, "retry_count": dead_letter.c.retry_count + 1}
    conn.execute(update(dead_letter).where(chosen).values(begun))
    return lock_open(conn, chosen)


def mark_cancelled(conn: Connection, dead_letter_ids: Collection[int], task: str) -> None:
    """Ignore dead letters because someone has cancelled the task that was sending them again."""
    close(conn, dead_letter.c.id.in_(dead_letter_ids), DeadLetterStatus.IGNORED, task=task)


def mark_failed_again(conn: Connection, dead_letter_ids: Collection[int], problem: Problem | None = None) -> None:
    """Record that the dead letters' retry failed. Without a problem, each keeps its cause."""
    rows: list[dict[str, Any]] = []
    for old in lock_open(conn, dead_letter.c.id.in_(dead_letter_ids)) if dead_letter_ids else ():
        cause = {"problem": problem.to_json(), "error_code": problem.code.name} if problem else {}
        step = _next_step(old.error_type, old.retry_count, old.resend, old.assignee)
        rows.append(old._asdict() | cause | step | {"retry_task_id": None})
    upsert_many(conn, dead_letter, rows)
    history.record(conn, None, [(row["id"], "failed", {"problem": row["problem"]}) for row in rows])


def mark_succeeded(conn: Connection, dead_letter_ids: Collection[int]) -> None:
    if dead_letter_ids:
        close(conn, dead_letter.c.id.in_(dead_letter_ids), DeadLetterStatus.RESOLVED)


def close(
    conn: Connection,
    which: ColumnElement[bool],
    status: DeadLetterStatus,
    note: str | None = None,
    *,
    by: str | None = None,
    task: str | None = None,
) -> int:
    """Close the open dead letters among `which`, and return their number. `task` is the one that settled them."""
    ids = conn.scalars(select(dead_letter.c.id).where(which, IS_OPEN).order_by(dead_letter.c.id)).all()
    closing = {"status": status, "resolved_at": clock.now(), "next_retry_at": None, "retry_task_id": None}
    statement = update(dead_letter).where(IS_OPEN).values(closing | ({"fix_note": note} if note else {}))
    closed = sum(conn.execute(statement.where(dead_letter.c.id.in_(chunk))).rowcount for chunk in chunks(ids, 5000))
    detail = {name: value for name, value in (("note", note), ("task", task)) if value}
    history.record(conn, by, [(dead_letter_id, status.lower(), detail) for dead_letter_id in ids])
    return closed


def reopen(conn: Connection, dead_letter_ids: Collection[int]) -> None:
    """Reopen dead letters that were resolved although their failure goes on."""
    if dead_letter_ids:
        conn.execute(update(dead_letter).where(dead_letter.c.id.in_(dead_letter_ids)).values(resolved_at=None))
        mark_failed_again(conn, dead_letter_ids)


def end_consumer_failures(conn: Connection, which: ColumnElement[bool]) -> None:
    """Resolve a consumer's dead letters and unlink them from it, so that a later failure gets a new one."""
    close(conn, which, DeadLetterStatus.RESOLVED)
    conn.execute(update(dead_letter).where(which).values(consumer=None))


def lock_open(conn: Connection, which: ColumnElement[bool]) -> list[DeadLetterRow]:
    return list(conn.execute(select(dead_letter).where(which, IS_OPEN).order_by(dead_letter.c.id).with_for_update()))


def _columns(new: NewDeadLetter) -> dict[str, Any]:
    job = new.job
    payload = dict(new.payload) | ({"job": {"kind": job.kind, "lane": job.lane, "args": job.args}} if job else {})
    as_given = ("task_id", "item_no", "merchant_id", "spu_id", "category_code", "product_key", "consumer")
    return {name: getattr(new, name) for name in as_given} | {
        "object_key": new.object_key[:255],
        "error_stage": new.stage,
        "error_type": new.type,
        "error_code": new.problem.code.name,
        "problem": new.problem.to_json(),
        "resend": Resend.JOB if job else new.resend,
        "payload": payload,
    }


def _next_step(kind: str, retries: int, resend: str | None, assignee: str | None = None) -> dict[str, Any]:
    status, pause = after_failure(ErrorType(kind), retries, can_resend=resend is not None)
    if assignee and status == DeadLetterStatus.PENDING and not pause:
        status = DeadLetterStatus.MANUAL_FIX
    return {"status": status, "next_retry_at": clock.now() + pause if pause else None}
