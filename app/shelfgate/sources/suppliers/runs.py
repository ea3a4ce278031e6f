"""Starting a run, and what an operator can do to one. Call `ring` after the commit."""

from typing import Any

from sqlalchemy import Connection, select

from shelfgate import clock
from shelfgate.errors import SupplierCode
from shelfgate.i18n import _
from shelfgate.infra import dead_letters
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db.rows import SupplierRow, SupplierRunRow
from shelfgate.infra.db.tables import dead_letter, job, sync_batch
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue
from shelfgate.sources.suppliers import batches, pages, records, registry
from shelfgate.sources.suppliers.batches import SWEEPS, RunKind, RunStatus
from shelfgate.sources.suppliers.mapping import Shape
from shelfgate.sources.suppliers.setup import Connector, invalid

_RETRY_WAITS = 30  # seconds, while the supplier is paused or another run is under way


def start(conn: Connection, supplier: SupplierRow, kind: RunKind, by: Actor | None = None) -> SupplierRunRow:
    """A full or an incremental run. It is recorded as skipped if another is under way."""
    supplier = registry.locked(conn, supplier)
    if not (supplier.watermark and registry.setup_of(supplier).is_incremental):
        kind = RunKind.FULL
    asked_by = by.name if by else None
    if other := batches.active_sweep(conn, supplier.id):
        ending = {"problem": SupplierCode.SUPPLIER_RUN_UNDER_WAY.warning(run=other.id).to_json()}
        return batches.create(
            conn, supplier, kind, RunStatus.SKIPPED, asked_by=asked_by, finished_at=clock.now(), **ending
        )
    args = {"since": supplier.watermark} if kind == RunKind.INCREMENTAL else {}
    return _begin(conn, supplier, kind, by, args)


def refresh(conn: Connection, supplier: SupplierRow, by: Actor, code: str) -> SupplierRunRow:
    """`code` is the supplier's own, a product's key or a SKU's code. A source that cannot be asked is read whole."""
    code, setup = code.strip(), registry.setup_of(registry.locked(conn, supplier))
    if not 0 < len(code) <= 255:
        raise invalid("code", _("Enter the code of one product."))
    known = records.matching(conn, supplier, code)
    args: dict[str, Any] = {"code": code, "products": sorted({record.product_key for record in known})}
    if setup.connector == Connector.SQL or setup.product_address:
        args["codes"] = sorted({record.supplier_code or record.product_key for record in known}) or [code]
        args["shape"] = Shape.LIST if setup.connector == Connector.SQL else Shape.ONE
    return _begin(conn, supplier, RunKind.REFRESH, by, args)


def _begin(
    conn: Connection, supplier: SupplierRow, kind: RunKind, by: Actor | None, args: dict[str, Any]
) -> SupplierRunRow:
    batch = batches.create(conn, supplier, kind, RunStatus.FETCHING, asked_by=by.name if by else None, args=args)
    enqueue(conn, [fetch_job(batch)])
    if by:
        registry.note(conn, by, supplier, "supplier.run_started", run=batch.id, kind=kind)
    return batch


def fetch_job(batch: SupplierRunRow) -> NewJob:
    return NewJob("supplier_fetch", Lane.OUTSIDE, args={"batch": batch.id}, singleton=f"supplier_fetch:{batch.id}")


def replay(
    conn: Connection, supplier: SupplierRow, by: Actor, batch: SupplierRunRow, page_no: int | None = None
) -> SupplierRunRow:
    """Read a run's raw pages, or one of them, with today's mapping. They stay as old as they are."""
    source, page_no = batch.args.get("replays", batch.id), batch.args.get("page", page_no)
    stored = pages.of_batch(conn, source, page_no)
    if batch.status == RunStatus.FETCHING or not stored:
        raise SupplierCode.SUPPLIER_PAGES_GONE.refusal(days=pages.KEPT.days)
    args = batch.args | {"replays": source} | ({"page": page_no} if page_no else {})
    counts = {"page_count": len(stored), "record_count": sum(page.record_count or 0 for page in stored)}
    values = {"asked_by": by.name, "args": args, "as_of": batch.as_of} | counts
    again = batches.create(conn, registry.locked(conn, supplier), RunKind.REPLAY, RunStatus.FETCHED, **values)
    registry.note(conn, by, supplier, "supplier.replayed", run=again.id, of=source)
    return again


def cancel(conn: Connection, supplier: SupplierRow, by: Actor, batch: SupplierRunRow) -> None:
    """Once it has a task, that is what to cancel."""
    conn.execute(job.delete().where(job.c.singleton == fetch_job(batch).singleton))
    if batch.status not in (RunStatus.FETCHING, RunStatus.FETCHED) or not batches.cancel(conn, supplier, batch):
        raise SupplierCode.SUPPLIER_RUN_MOVED_ON.refusal()
    registry.note(conn, by, supplier, "supplier.run_cancelled", run=batch.id)


def retry(conn: Connection, supplier: SupplierRow, batch: SupplierRunRow, by: Actor | None = None) -> SupplierRunRow:
    """A run that broke off goes on from its checkpoint. One whose pages were of no use is begun anew."""
    supplier, batch = registry.locked(conn, supplier), batches.get(conn, batch.id)
    if batch.status != RunStatus.FAILED or batch.task_id:
        raise SupplierCode.SUPPLIER_RUN_MOVED_ON.refusal()
    if batch.kind in SWEEPS and (other := batches.active_sweep(conn, supplier.id)):
        raise SupplierCode.SUPPLIER_RUN_UNDER_WAY.refusal(run=other.id)
    if batch.kind in SWEEPS and not _can_resume(supplier, batch):
        return start(conn, supplier, RunKind(batch.kind), by)
    values: dict[str, Any] = {"status": RunStatus.FETCHING, "tries": 0, "problem": None, "finished_at": None}
    if batch.kind in (RunKind.PUSH, RunKind.REPLAY):
        values["status"] = RunStatus.FETCHED
    else:
        enqueue(conn, [fetch_job(batch)])
    if batch.kind == RunKind.REFRESH:
        pages.forget(conn, batch.id)
        values |= {"checkpoint": None, "page_count": 0, "record_count": 0, "as_of": clock.now()}
        values["revision"] = supplier.revision
    batches.alter(conn, batch, **values)
    if by:
        registry.note(conn, by, supplier, "supplier.run_retried", run=batch.id)
    return batches.get(conn, batch.id)


def _can_resume(supplier: SupplierRow, batch: SupplierRunRow) -> bool:
    """Not after a refusal, which may be that of a cursor that has lapsed."""
    is_current = batch.revision == supplier.revision and batch.as_of > (supplier.listed_at or supplier.created_at)
    is_recent = clock.now() - batch.as_of < pages.KEPT / 2
    return bool(batch.checkpoint and batch.tries and is_current and is_recent)


def retry_by_letter(lease: Lease) -> None:
    """The job that a run's dead letter holds. The run's end tells the letter how it went."""
    kind, letter_id = RunKind(lease.args["kind"]), lease.args["letter"]
    with lease.transaction() as conn:
        supplier = registry.get(conn, lease.args["supplier"], lock=True)
        is_open = conn.scalar(select(dead_letter.c.id).where(dead_letter.c.id == letter_id, dead_letters.IS_OPEN))
        if is_open and (supplier.paused or (kind in SWEEPS and batches.active_sweep(conn, supplier.id))):
            lease.release(conn, seconds=_RETRY_WAITS)
            return
        lease.finish(conn)
        if not is_open:
            return
        run = sync_batch.c
        alike = select(sync_batch).where(
            run.supplier_id == supplier.id, run.kind == kind, run.status != RunStatus.SKIPPED
        )
        alike = alike if kind in SWEEPS else alike.where(run.id == lease.args["batch"])
        batch: SupplierRunRow | None = conn.execute(alike.order_by(run.id.desc()).limit(1)).first()
        if batch and batch.status == RunStatus.FAILED and not batch.task_id:
            batch = retry(conn, supplier, batch)
        elif kind in SWEEPS:
            batch = start(conn, supplier, kind)
        if not (batch and batch.status in batches.ACTIVE and letter_id in batches.letters_of(conn, supplier, batch)):
            dead_letters.failed_again(conn, [letter_id])  # no run will report to it
