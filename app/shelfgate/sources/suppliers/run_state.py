"""The stored state of a supplier's runs: their kinds, their statuses, and how they end."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import clock, formats
from shelfgate.errors import Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.db import SupplierRow, SupplierRunRow
from shelfgate.infra.db.tables import dead_letter, sync_batch
from shelfgate.infra.dead_letters import ErrorType, NewDeadLetter
from shelfgate.infra.jobs import Lane, NewJob


class RunKind(StrEnum):
    FULL = "FULL"
    INCREMENTAL = "INCREMENTAL"
    PUSH = "PUSH"
    REFRESH = "REFRESH"
    REPLAY = "REPLAY"


class RunStatus(StrEnum):
    FETCHING = "FETCHING"
    FETCHED = "FETCHED"  # waits for its turn: a supplier's runs reach the catalog one at a time
    LOADING = "LOADING"
    DONE = "DONE"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"
    SKIPPED = "SKIPPED"


LIST_RUNS = (RunKind.FULL, RunKind.INCREMENTAL)  # a supplier has only one active run of these kinds at a time
ACTIVE = (RunStatus.FETCHING, RunStatus.FETCHED, RunStatus.LOADING)
QUESTIONS = "questions"  # in the checkpoint of a run that failed because its feed can be read in two ways
NOT_ABOUT_ROWS = dead_letter.c.product_key.is_(None) & dead_letter.c.task_id.is_(None)  # true of a run's dead letters


def get(conn: Connection, run_id: int) -> SupplierRunRow:
    return conn.execute(select(sync_batch).where(sync_batch.c.id == run_id)).one()


def is_pruned(conn: Connection, run_id: int) -> bool:
    """Whether a run that is not found has been pruned. Only pruning leaves a gap among the ids."""
    later = select(sync_batch.c.id).where(sync_batch.c.id >= run_id).order_by(sync_batch.c.id).limit(1)
    return 0 < run_id < (conn.scalar(later) or 0)


def find(conn: Connection, supplier_id: int, run_id: int) -> SupplierRunRow | None:
    query = select(sync_batch).where(sync_batch.c.id == run_id, sync_batch.c.supplier_id == supplier_id)
    return conn.execute(query).first()


def active_runs(conn: Connection, supplier_id: int) -> Sequence[SupplierRunRow]:
    query = select(sync_batch).where(sync_batch.c.status.in_(ACTIVE), sync_batch.c.supplier_id == supplier_id)
    return conn.execute(query).all()


def active_list_run(conn: Connection, supplier_id: int) -> SupplierRunRow | None:
    return next((run for run in active_runs(conn, supplier_id) if run.kind in LIST_RUNS), None)


def open_questions(supplier: SupplierRow, run: SupplierRunRow | None) -> list[formats.Question]:
    """Return the questions that made the run fail, unless the supplier's settings have changed since."""
    if run is None or run.status != RunStatus.FAILED or run.revision != supplier.revision:
        return []
    return list(map(formats.Question.from_json, (run.checkpoint or {}).get(QUESTIONS, ())))


def create(conn: Connection, supplier: SupplierRow, kind: RunKind, status: RunStatus, **values: Any) -> SupplierRunRow:
    now = clock.now()
    given = {"supplier_id": supplier.id, "revision": supplier.revision, "kind": kind, "status": status}
    row = {"args": {}, "figures": {}, "as_of": now, "created_at": now} | given | values
    inserted = conn.execute(sync_batch.insert().values(row)).inserted_primary_key
    assert inserted
    return get(conn, inserted[0])


def update_run(conn: Connection, run: SupplierRunRow, **values: Any) -> bool:
    """Update a run. Return False if its status has changed since it was read, as after a cancel."""
    same = (sync_batch.c.id == run.id) & (sync_batch.c.status == run.status)
    return bool(conn.execute(update(sync_batch).where(same).values(values)).rowcount)


def end(conn: Connection, run: SupplierRunRow, status: RunStatus, problem: Problem | None = None) -> bool:
    ending = {"status": status, "finished_at": clock.now(), "next_try_at": None}
    return update_run(conn, run, problem=problem.to_json() if problem else None, **ending)


def complete(conn: Connection, supplier: SupplierRow, run: SupplierRunRow, remark: Problem | None = None) -> None:
    """Mark a run as done, and resolve the dead letters of the failed runs that it makes up for."""
    if end(conn, run, RunStatus.DONE, remark and replace(remark, is_warning=True)):
        covered = [RunKind.INCREMENTAL] if run.kind == RunKind.FULL else []
        dead_letters.mark_succeeded(conn, dead_letter_ids(conn, supplier, run, *covered))


def fail(conn: Connection, supplier: SupplierRow, run: SupplierRunRow, problem: Problem, *, is_temporary: bool) -> None:
    """Mark a run as failed. An outage leaves one dead letter for each kind of run, however many runs fail."""
    if not end(conn, run, RunStatus.FAILED, problem):
        return
    if known := dead_letter_ids(conn, supplier, run):
        dead_letters.mark_failed_again(conn, known, problem)
        return
    new_dead_letter = NewDeadLetter(
        dead_letters.ErrorStage.PARSE,
        ErrorType.RETRYABLE if is_temporary else ErrorType.NON_RETRYABLE,
        problem,
        _subject(supplier, run.kind, run.id),
        supplier.merchant_id,
        job=NewJob("supplier_retry", Lane.QUICK, args={"supplier": supplier.id, "kind": run.kind, "batch": run.id}),
        payload={"supplier": supplier.name},
    )
    dead_letters.post(conn, [new_dead_letter])


def cancel(conn: Connection, supplier: SupplierRow, run: SupplierRunRow) -> bool:
    if not end(conn, run, RunStatus.CANCELLED):
        return False
    dead_letters.mark_failed_again(conn, dead_letter_ids(conn, supplier, run))  # or they would stay in RETRYING
    return True


def dead_letter_ids(conn: Connection, supplier: SupplierRow, run: SupplierRunRow, *also: RunKind) -> list[int]:
    """Return the ids of the open dead letters about this run or its kind, and about the kinds in `also`."""
    is_subject = dead_letter.c.object_key.in_([_subject(supplier, kind, run.id) for kind in (run.kind, *also)])
    is_own = (dead_letter.c.merchant_id == supplier.merchant_id) & NOT_ABOUT_ROWS
    return list(conn.scalars(select(dead_letter.c.id).where(is_own, dead_letters.IS_OPEN, is_subject)))


def subject_prefix(supplier: SupplierRow) -> str:
    """Return the start of the subject of every dead letter about one of the supplier's runs."""
    return f"supplier {supplier.name}: "


def _subject(supplier: SupplierRow, kind: str, run_id: int) -> str:
    return subject_prefix(supplier) + kind.lower() + ("" if kind in LIST_RUNS else f" {run_id}")
