"""What the failing work itself does with letters: it posts them, and tells how their retries went."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from shelfgate import clock
from shelfgate.errors import Problem
from shelfgate.infra.db import chunks, insert_many, upsert_many
from shelfgate.infra.db.rows import DeadLetterRow
from shelfgate.infra.db.tables import dead_letter
from shelfgate.infra.dead_letters import history
from shelfgate.infra.dead_letters.kinds import ErrorStage, ErrorType, LetterStatus, Resend, after_failure
from shelfgate.infra.jobs import NewJob

IS_OPEN = dead_letter.c.resolved_at.is_(None)
# Its retry has begun, and the outcome is not in yet.
IS_SENT = (dead_letter.c.status == LetterStatus.RETRYING) & dead_letter.c.next_retry_at.is_(None)


@dataclass(frozen=True)
class NewDeadLetter:
    """To make it retryable, give `resend` or a `job`.

    A retry enqueues the job with the letter's id as the argument `letter`. Its handler then calls `succeeded` or
    `failed_again`, and posts no second letter. Only the type RETRYABLE is retried unasked.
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


def post(conn: Connection, letters: Iterable[NewDeadLetter]) -> None:
    now = clock.now()
    rows: list[dict[str, Any]] = [_columns(a) | {"first_task_id": a.task_id, "created_at": now} for a in letters]
    insert_many(conn, dead_letter, [row | _next_step(row["error_type"], 0, row["resend"]) for row in rows])


def replace(conn: Connection, pairs: Collection[tuple[DeadLetterRow, NewDeadLetter]]) -> None:
    """Each locked letter now stands for a later failure of the same thing, and keeps its age and its assignee."""
    rows, happenings = [], []
    for old, letter in pairs:
        row = old._asdict() | _columns(letter) | {"retry_task_id": None}
        row |= _next_step(letter.type, old.retry_count, row["resend"], old.assignee)
        is_retry = old.retry_task_id == letter.task_id
        rows.append(row if is_retry else row | {"first_task_id": letter.task_id})
        if is_retry:  # a daily file would add a line each day
            happenings.append((old.id, "failed", {"problem": row["problem"]}))
    upsert_many(conn, dead_letter, rows)
    history.record(conn, None, happenings)


def begin_retry(conn: Connection, which: ColumnElement[bool]) -> list[DeadLetterRow]:
    """Count a retry for each of these open letters, and return them as they are then."""
    chosen = dead_letter.c.id.in_([row.id for row in lock_open(conn, which)])
    begun = {"status": LetterStatus.RETRYING, "next_retry_at": None, "retry_count": dead_letter.c.retry_count + 1}
    conn.execute(update(dead_letter).where(chosen).values(begun))
    return lock_open(conn, chosen)


def called_off(conn: Connection, letter_ids: Collection[int], task: str) -> None:
    """Someone has cancelled the task that was sending them again, and so does not want them sent."""
    close(conn, dead_letter.c.id.in_(letter_ids), LetterStatus.IGNORED, task=task)


def failed_again(conn: Connection, letter_ids: Collection[int], problem: Problem | None = None) -> None:
    """Their retry did not work. Without a problem, the cause is what it was."""
    rows: list[dict[str, Any]] = []
    for old in lock_open(conn, dead_letter.c.id.in_(letter_ids)) if letter_ids else ():
        cause = {"problem": problem.to_json(), "error_code": problem.code.name} if problem else {}
        step = _next_step(old.error_type, old.retry_count, old.resend, old.assignee)
        rows.append(old._asdict() | cause | step | {"retry_task_id": None})
    upsert_many(conn, dead_letter, rows)
    history.record(conn, None, [(row["id"], "failed", {"problem": row["problem"]}) for row in rows])


def succeeded(conn: Connection, letter_ids: Collection[int]) -> None:
    if letter_ids:
        close(conn, dead_letter.c.id.in_(letter_ids), LetterStatus.RESOLVED)


def close(
    conn: Connection,
    which: ColumnElement[bool],
    status: LetterStatus,
    note: str | None = None,
    *,
    by: str | None = None,
    task: str | None = None,
) -> int:
    """Close the open letters among `which`, and say how many those were. `task` is the one that settled them."""
    ids = conn.scalars(select(dead_letter.c.id).where(which, IS_OPEN).order_by(dead_letter.c.id)).all()
    closing = {"status": status, "resolved_at": clock.now(), "next_retry_at": None, "retry_task_id": None}
    statement = update(dead_letter).values(closing | ({"fix_note": note} if note else {}))
    closed = sum(
        conn.execute(statement.where(dead_letter.c.id.in_(some), IS_OPEN)).rowcount for some in chunks(ids, 5000)
    )
    detail = {name: value for name, value in (("note", note), ("task", task)) if value}
    history.record(conn, by, [(letter_id, status.lower(), detail) for letter_id in ids])
    return closed


def reopen(conn: Connection, letter_ids: Collection[int]) -> None:
    """Reopen dead letters that were resolved although their failure goes on."""
    if letter_ids:
        conn.execute(update(dead_letter).where(dead_letter.c.id.in_(letter_ids)).values(resolved_at=None))
        failed_again(conn, letter_ids)


def end_consumer_failures(conn: Connection, which: ColumnElement[bool]) -> None:
    """Resolve a consumer's dead letters and unlink them from it, so that a later failure gets a new one."""
    close(conn, which, LetterStatus.RESOLVED)
    conn.execute(update(dead_letter).where(which).values(consumer=None))


def lock_open(conn: Connection, which: ColumnElement[bool]) -> list[DeadLetterRow]:
    return list(conn.execute(select(dead_letter).where(which, IS_OPEN).order_by(dead_letter.c.id).with_for_update()))


def _columns(letter: NewDeadLetter) -> dict[str, Any]:
    job = letter.job
    payload = dict(letter.payload) | ({"job": {"kind": job.kind, "lane": job.lane, "args": job.args}} if job else {})
    return {
        "task_id": letter.task_id,
        "item_no": letter.item_no,
        "merchant_id": letter.merchant_id,
        "spu_id": letter.spu_id,
        "category_code": letter.category_code,
        "product_key": letter.product_key,
        "consumer": letter.consumer,
        "object_key": letter.object_key[:255],
        "error_stage": letter.stage,
        "error_type": letter.type,
        "error_code": letter.problem.code.name,
        "problem": letter.problem.to_json(),
        "resend": Resend.JOB if job else letter.resend,
        "payload": payload,
    }


def _next_step(kind: str, retries: int, resend: str | None, assignee: str | None = None) -> dict[str, Any]:
    status, pause = after_failure(ErrorType(kind), retries, can_resend=resend is not None)
    if assignee and status == LetterStatus.PENDING and not pause:
        status = LetterStatus.MANUAL_FIX
    return {"status": status, "next_retry_at": clock.now() + pause if pause else None}
