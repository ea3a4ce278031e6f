"""The job that turns a fetched run into a task. From its items on, that task is like any import."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, select, update

from shelfgate import formats
from shelfgate.errors import Problem, Refusal
from shelfgate.i18n import N_, _
from shelfgate.infra.db import tables, upsert_many
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
from shelfgate.infra.jobs import Lane, Lease, NewJob
from shelfgate.infra.site import Site
from shelfgate.pipeline import intake, raw_rows, stages, tasks
from shelfgate.pipeline.statuses import BUSY, ItemStatus, Stage, TaskType
from shelfgate.pipeline.task_updates import TaskStopped, TaskUpdates
from shelfgate.sources.suppliers import batches, change_detection, registry
from shelfgate.sources.suppliers.batches import SWEEPS, RunKind, RunStatus

_TITLES = {
    RunKind.FULL: N_("Full run of %(name)s"),
    RunKind.INCREMENTAL: N_("Incremental run of %(name)s"),
    RunKind.PUSH: N_("Push from %(name)s"),
    RunKind.REFRESH: N_("Refresh of %(code)s from %(name)s"),
    RunKind.REPLAY: N_("Replay of a run of %(name)s"),
}
_batch = tables.sync_batch.c


def due_jobs(site: Site, conn: Connection) -> Iterator[NewJob]:
    for supplier_id in conn.scalars(
        select(_batch.supplier_id).distinct().where(_batch.status.in_(batches.ACTIVE[1:]))
    ).all():
        if job := job_for(conn, supplier_id):
            yield job


def job_for(conn: Connection, supplier_id: int) -> NewJob | None:
    batch = _next_batch(conn, registry.get(conn, supplier_id))
    if batch is None:
        return None
    is_small = 0 < batch.record_count <= stages.BATCH or (batch.kind == RunKind.INCREMENTAL and not batch.record_count)
    lane = Lane.QUICK if is_small else Lane.LONG
    return NewJob("supplier_load", lane, batch.task_id, {"batch": batch.id}, singleton=job_name(supplier_id))


def job_name(supplier_id: int) -> str:
    return f"supplier_load:{supplier_id}"


def _next_batch(conn: Connection, supplier: SupplierRow) -> SupplierRunRow | None:
    """A run waits until the task before it has been applied, or older rows could be published after newer ones."""
    own = select(tables.sync_batch).where(_batch.supplier_id == supplier.id).order_by(_batch.id).limit(1)
    if loading := conn.execute(own.where(_batch.status == RunStatus.LOADING)).first():
        return loading
    if supplier.last_task_id and tasks.get(conn, supplier.last_task_id).status in BUSY:
        return None
    fetched = own.where(_batch.status == RunStatus.FETCHED)
    return conn.execute(fetched.where(_batch.kind != RunKind.PUSH) if supplier.paused else fetched).first()


def load(lease: Lease) -> None:
    with lease.site.db.read() as conn:
        supplier = registry.get(conn, batches.get(conn, lease.args["batch"]).supplier_id)
        batch = _next_batch(conn, supplier)
    if batch is None or batch.id != lease.args["batch"]:
        with lease.last_transaction():
            return
    try:
        if batch.status == RunStatus.FETCHED:
            _open_task(lease, supplier, batch)
        else:
            _load_part(lease, supplier, batch)
    except TaskStopped:
        with lease.last_transaction() as conn:
            batches.cancel(conn, supplier, batch)
        lease.site.blobs.delete(change_detection.parts_folder(batch.id))
    except formats.NeedsAnswer as asked:
        _fail(lease, asked.problem, may_pass=False, questions=asked.questions)
    except Refusal as refusal:
        _fail(lease, refusal.problem, may_pass=False)


def give_up(lease: Lease, problem: Problem) -> None:
    _fail(lease, problem, may_pass=True)


def _fail(lease: Lease, problem: Problem, *, may_pass: bool, questions: Sequence[formats.Question] = ()) -> None:
    def refuse(task: dict[str, Any]) -> list[NewJob]:
        task.update(refusal={"problem": problem.to_json(), "questions": []}, cancel_requested=True)
        return stages.begin_cancelling(task) if task["current_stage"] == Stage.PARSING else []

    with lease.last_transaction() as conn:
        batch = batches.get(conn, lease.args["batch"])
        if questions:
            batches.alter(conn, batch, checkpoint={batches.QUESTIONS: [one.to_json() for one in questions]})
        if batch.status in batches.ACTIVE:
            batches.fail(conn, registry.get(conn, batch.supplier_id), batch, problem, may_pass=may_pass)
        if batch.status == RunStatus.LOADING:
            assert batch.task_id is not None
            updates = TaskUpdates(conn)
            updates.on_locked(batch.task_id, refuse)
            updates.close()


def _open_task(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow) -> None:
    """A run that nobody waits for and that has nothing to send makes no task."""
    if batch.revision != supplier.revision and batch.kind in SWEEPS:  # it may be another source's list
        with lease.last_transaction() as conn:
            batches.cancel(conn, supplier, batch)
        return
    sifted = change_detection.sift(lease, supplier, batch)
    values = {
        "status": RunStatus.LOADING,
        "checkpoint": {"folder": sifted.parts.folder, "parts": sifted.parts.count, "loaded": 0},
        "figures": batch.figures | sifted.figures,
        "problem": sifted.remark.to_json() if sifted.remark else None,
    }
    with lease.transaction() as conn:
        supplier = registry.get(conn, supplier.id, lock=True)
        if not batches.alter(conn, batch, **values):
            lease.finish(conn)
            return
        batch = batches.get(conn, batch.id)
        if sifted.parts.count or batch.asked_by:
            task_id = _create_task(conn, supplier, batch, sifted.reading)
            batches.alter(conn, batch, task_id=task_id)
            registry.alter(conn, supplier.id, last_task_id=task_id)
            conn.execute(update(tables.job).where(tables.job.c.id == lease.job_id).values(task_id=task_id))
            lease.release(conn)
        else:
            _conclude(conn, supplier, batch)
            lease.finish(conn)


def _create_task(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow, reading: formats.Reading) -> int:
    options = {
        "choices": {},  # failed rows that are sent again carry their own
        "supplier": supplier.name,
        "run": batch.id,
        stages.AS_OF: batch.as_of.isoformat(),
    }
    if batch.kind == RunKind.FULL:  # or the failures that it tries again could pass for most of the list
        options[stages.LEFT_OUT] = batch.figures.get("unchanged", 0)
    if batch.figures.get("unusual"):
        options["unusual_delisting"] = {"gone": batch.figures["gone"], "listed": batch.figures["listed_before"]}
    title = _(_TITLES[RunKind(batch.kind)], name=supplier.name, code=batch.args.get("code"))
    new = tasks.NewTask(
        TaskType.SUPPLIER_SYNC, supplier.merchant_id, title, registry.setup_of(supplier).category, options=options
    )
    task, _is_new = tasks.create(conn, registry.actor_for(supplier), new)

    def begin(locked: dict[str, Any]) -> None:
        stages.enter(locked, Stage.PARSING)
        locked.update(reading=reading.model_dump(mode="json"), dialect=reading.dialect)

    updates = TaskUpdates(conn)
    updates.on_locked(task.id, begin)
    updates.close(working_on=task.id)
    return int(task.id)


def _load_part(lease: Lease, supplier: SupplierRow, batch: SupplierRunRow) -> None:
    """Its items and their records commit together, so a record always names the row that decides its fate."""
    assert batch.task_id is not None  # a loading run has a task
    site, state = lease.site, batch.checkpoint
    with site.db.read() as conn:
        task = tasks.get(conn, batch.task_id)
    first, is_last = state["loaded"] * stages.BATCH, state["loaded"] + 1 >= state["parts"]
    entries = change_detection.load_part(site.blobs, state["folder"], state["loaded"]) if state["parts"] else []
    if entries:
        raw_rows.store(site.blobs, task, first, [raw for raw, _arrival, _record in entries])
    carried = {"supplier_id": supplier.id, "as_of": batch.as_of, "task_id": task.id}
    known = [record | carried | {"item_no": n} for n, (*_row, record) in enumerate(entries, first) if record]
    with lease.transaction() as conn:
        updates = TaskUpdates(conn)
        intake.add(updates, task.id, first, [_arrival(raw, *placed) for raw, placed, _record in entries])
        upsert_many(conn, tables.supplier_record, known)
        if is_last:
            _conclude(conn, registry.get(conn, supplier.id, lock=True), batch)
            updates.on_locked(task.id, intake.all_added)
            lease.finish(conn)
        else:
            batches.alter(conn, batch, checkpoint=state | {"loaded": state["loaded"] + 1})
            lease.release(conn)
        updates.close(working_on=task.id)
    if is_last:
        site.blobs.delete(change_detection.parts_folder(batch.id))


def _arrival(raw: dict[str, Any], name: str, key: str, status: str, problems: list[Any]) -> intake.NewItem:
    return intake.NewItem(raw["row_no"], name, key, ItemStatus(status), list(map(Problem.from_json, problems)))


def _conclude(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow) -> None:
    """Only now does the watermark move: every row before it is an item."""
    remark = Problem.from_json(batch.problem) if batch.problem else None
    batches.alter(conn, batch, checkpoint=None)
    batches.conclude(conn, supplier, batch, remark)
    if batch.kind not in SWEEPS or remark or (supplier.synced_at and supplier.synced_at > batch.as_of):
        return
    values: dict[str, Any] = {"synced_at": batch.as_of}
    if batch.revision == supplier.revision:
        values["watermark"] = batch.watermark
    if batch.figures.get("complete"):
        values |= {"listed_at": batch.as_of, "listed_count": batch.figures.get("skus", 0)}
    registry.alter(conn, supplier.id, **values)
