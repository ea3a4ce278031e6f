"""A batch is one run of a supplier: its kinds, its states, and how it ends."""

from dataclasses import replace
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import clock, formats
from shelfgate.errors import Problem
from shelfgate.infra import dead_letters
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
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


SWEEPS = (RunKind.FULL, RunKind.INCREMENTAL)  # only one of these at a time
ACTIVE = (RunStatus.FETCHING, RunStatus.FETCHED, RunStatus.LOADING)
QUESTIONS = "questions"  # in the checkpoint of a run that failed because its feed can be read in two ways


def get(conn: Connection, batch_id: int) -> SupplierRunRow:
    return conn.execute(select(sync_batch).where(sync_batch.c.id == batch_id)).one()


def is_pruned(conn: Connection, batch_id: int) -> bool:
    """Nothing else leaves a gap among the runs."""
    later = select(sync_batch.c.id).where(sync_batch.c.id >= batch_id).order_by(sync_batch.c.id).limit(1)
    return 0 < batch_id < (conn.scalar(later) or 0)


def find(conn: Connection, supplier_id: int, batch_id: int) -> SupplierRunRow | None:
    query = select(sync_batch).where(sync_batch.c.id == batch_id, sync_batch.c.supplier_id == supplier_id)
    return conn.execute(query).first()


def active_sweep(conn: Connection, supplier_id: int) -> SupplierRunRow | None:
    batch = sync_batch.c
    query = select(sync_batch).where(batch.status.in_(ACTIVE), batch.supplier_id == supplier_id, batch.kind.in_(SWEEPS))
    return conn.execute(query).first()


def open_questions(supplier: SupplierRow, batch: SupplierRunRow | None) -> list[formats.Question]:
    """What the run failed for want of an answer to, unless the supplier's settings have changed since."""
    if batch is None or batch.status != RunStatus.FAILED or batch.revision != supplier.revision:
        return []
    return list(map(formats.Question.from_json, (batch.checkpoint or {}).get(QUESTIONS, ())))


def create(conn: Connection, supplier: SupplierRow, kind: RunKind, status: RunStatus, **values: Any) -> SupplierRunRow:
    now = clock.now()
    given = {"supplier_id": supplier.id, "revision": supplier.revision, "kind": kind, "status": status}
    row = {"args": {}, "figures": {}, "as_of": now, "created_at": now} | given | values
    inserted = conn.execute(sync_batch.insert().values(row)).inserted_primary_key
    assert inserted
    return get(conn, inserted[0])


def alter(conn: Connection, batch: SupplierRunRow, **values: Any) -> bool:
    """False if the batch is no longer in the state in which it was read, as after a cancel."""
    same = (sync_batch.c.id == batch.id) & (sync_batch.c.status == batch.status)
    return bool(conn.execute(update(sync_batch).where(same).values(values)).rowcount)


def end(conn: Connection, batch: SupplierRunRow, status: RunStatus, problem: Problem | None = None) -> bool:
    ending = {"status": status, "finished_at": clock.now(), "next_try_at": None}
    return alter(conn, batch, problem=problem.to_json() if problem else None, **ending)


def conclude(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow, remark: Problem | None = None) -> bool:
    """The run has ended well, which settles the failures of those like it."""
    if not end(conn, batch, RunStatus.DONE, remark and replace(remark, is_warning=True)):
        return False
    covered = [RunKind.INCREMENTAL] if batch.kind == RunKind.FULL else []
    dead_letters.succeeded(conn, letters_of(conn, supplier, batch, *covered))
    return True


def fail(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow, problem: Problem, *, may_pass: bool) -> None:
    """An outage leaves one letter for each kind of run, however often the schedule meets it."""
    if not end(conn, batch, RunStatus.FAILED, problem):
        return
    if known := letters_of(conn, supplier, batch):
        dead_letters.failed_again(conn, known, problem)
        return
    letter = NewDeadLetter(
        dead_letters.ErrorStage.PARSE,
        ErrorType.RETRYABLE if may_pass else ErrorType.NON_RETRYABLE,
        problem,
        _subject(supplier, batch.kind, batch.id),
        supplier.merchant_id,
        job=NewJob("supplier_retry", Lane.QUICK, args={"supplier": supplier.id, "kind": batch.kind, "batch": batch.id}),
        payload={"supplier": supplier.name},
    )
    dead_letters.post(conn, [letter])


def cancel(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow) -> bool:
    if not end(conn, batch, RunStatus.CANCELLED):
        return False
    dead_letters.failed_again(conn, letters_of(conn, supplier, batch))  # else its retry would never end
    return True


def letters_of(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow, *also: RunKind) -> list[int]:
    """The open letters about runs like this one, and about the other kinds given."""
    letter = dead_letter.c
    subjects = [_subject(supplier, kind, batch.id) for kind in (batch.kind, *also)]
    own = (letter.merchant_id == supplier.merchant_id) & letter.product_key.is_(None) & letter.task_id.is_(None)
    return list(conn.scalars(select(letter.id).where(own, dead_letters.IS_OPEN, letter.object_key.in_(subjects))))


def subject_prefix(supplier: SupplierRow) -> str:
    """How the subject of a dead letter about one of the supplier's runs begins."""
    return f"supplier {supplier.name}: "


def _subject(supplier: SupplierRow, kind: str, batch_id: int) -> str:
    return subject_prefix(supplier) + kind.lower() + ("" if kind in SWEEPS else f" {batch_id}")
