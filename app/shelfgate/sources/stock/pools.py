"""Filling a pool of codes, withdrawing a batch, and revealing one code."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.catalog import PublishedProduct, outbox
from shelfgate.catalog.outbox.events import Event
from shelfgate.errors import ActionCode, Refusal, StockCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db import TaskRow
from shelfgate.infra.db.tables import stock_code, stock_code_batch
from shelfgate.infra.jobs import Lease, NewJob, enqueue
from shelfgate.infra.site import Site
from shelfgate.model.document import StockKind
from shelfgate.pipeline import intake, stages, tasks
from shelfgate.pipeline.statuses import BUSY, ItemStatus, TaskType
from shelfgate.pipeline.stock import commands, execute
from shelfgate.pipeline.stock.commands import StockSku
from shelfgate.pipeline.stock.execute import CommandResult
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.pipeline.tasks import OnCreated
from shelfgate.sources.stock import single_command
from shelfgate.stock import codes
from shelfgate.stock.movements import MovementResult

MAX_GENERATED = 1_000_000
CODES_PER_BATCH = 1000
_MAX_PREFIX = 12


def start_batch(
    site: Site, actor: Actor, target: StockSku, new: tasks.NewTask, operation_id: str, on_created: OnCreated
) -> TaskRow:
    """Start a task that adds a batch of codes to a pool."""
    commands.check_operation_id(operation_id)
    if target.kind != StockKind.CODE_POOL:
        raise StockCode.POOL_NEEDED.refusal("sku")

    def add_batch(conn: Connection, task: TaskRow) -> None:
        site.sealing_vault(conn)
        conn.execute(stock_code_batch.insert().values(task_id=task.id, sku_id=target.id, added=0, withdrawn=0))
        on_created(conn, task)

    return start_once(site, actor, replace(new, options=new.options | {"sku_id": target.id}), operation_id, add_batch)


def start_once(site: Site, actor: Actor, new: tasks.NewTask, operation_id: str, on_created: OnCreated) -> TaskRow:
    """Create a task, or return the one with this operation id. An id that was used for other content is refused."""
    trigger_id = f"{new.merchant_id}:{hashlib.sha256(operation_id.encode()).hexdigest()}"
    task = tasks.start(site, actor, replace(new, trigger_id=trigger_id), on_created)
    if task.options.get("blob") != new.options.get("blob"):  # a repeat's upload is not read
        site.blobs.delete(new.options["blob"])
    if any(task.options.get(name) != new.options.get(name) for name in ("sku_id", "content")):
        raise StockCode.OPERATION_ID_REUSED.refusal("operation_id", value=operation_id, task=task.public_id)
    return task


def generate(site: Site, actor: Actor, target: StockSku, count: int, operation_id: str, prefix: str = "") -> TaskRow:
    """Start a task that generates codes. Each of its items stands for `CODES_PER_BATCH` codes, which commit with it."""
    if not 1 <= count <= MAX_GENERATED:
        raise commands.bad_quantity(str(count), 1, MAX_GENERATED)
    if not re.fullmatch(f"[A-Za-z0-9]{{0,{_MAX_PREFIX}}}", prefix):
        raise StockCode.POOL_PREFIX_INVALID.refusal("prefix", limit=_MAX_PREFIX)

    def add_items(conn: Connection, task: TaskRow) -> None:
        spans = (f"{done + 1:,} – {min(done + CODES_PER_BATCH, count):,}" for done in range(0, count, CODES_PER_BATCH))
        updates = TaskUpdates(conn)
        new_items = [intake.NewItem(n, f"{target.label}: {s}", "", ItemStatus.STAGING) for n, s in enumerate(spans, 1)]
        intake.add(updates, task.id, 0, new_items)
        updates.on_locked(task.id, execute.skip_planning)
        updates.close()
        enqueue(conn, [NewJob("generate_codes", stages.lane_for(count, CODES_PER_BATCH), task.id)])

    title = _("Generate %(count)s codes for %(sku)s", count=f"{count:,}", sku=target.label)
    options = {"content": [count, prefix.upper()]}
    new = tasks.NewTask(TaskType.CODE_GENERATE, target.merchant_id, title, target.category, options=options)
    return start_batch(site, actor, target, new, operation_id, add_items)


def generate_slice(lease: Lease) -> None:
    with lease.transaction() as conn:
        task = tasks.get(conn, lease.task_id)
        (count, prefix), item_no = task.options["content"], task.success_count
        missing = min(CODES_PER_BATCH, count - item_no * CODES_PER_BATCH)
        while missing:  # more than once only if a new code is, against all odds, taken
            holders, events = add(conn, lease.site, task, [codes.new_code(prefix) for _n in range(missing)], item_no)
            missing -= holders.count(None)
        updates = TaskUpdates(conn)
        updates.move(task.id, [item_no], ItemStatus.STAGING, ItemStatus.SUCCESS)
        updates.close(working_on=task.id)
        lease.end_slice(conn, has_more=item_no + 1 < task.total_count)
        outbox.append(conn, events)


def add(
    conn: Connection, site: Site, task: TaskRow, found: Sequence[str], item_no: int
) -> tuple[list[int | None], list[Event]]:
    """Add codes to a task's pool. Return for each the SKU that had it already, if any, and the events to append."""
    (target,) = commands.targets_by_id(conn, [task.options["sku_id"]]).values()
    published = execute.lock_products(conn, task, [target])
    by, vault = execute.sender_of(site, task), site.sealing_vault(conn)
    holders = codes.add(conn, vault, task.merchant_id, target.id, found, by, item_no)
    if not (added := holders.count(None)):
        return holders, []
    pool = stock.balances(conn, [target.id]).get(target.id)
    was_empty = pool and pool.available <= added
    return holders, execute.finish_change(conn, task, published, [target.spu_id] if was_empty else [])


def withdraw(site: Site, actor: Actor, target: StockSku, batch_task: TaskRow) -> TaskRow:
    """Withdraw the unused codes that a task added. They stay known, so they cannot be imported again."""
    if batch_task.status in BUSY:
        raise StockCode.POOL_BATCH_BUSY.refusal()
    columns = stock_code_batch.c
    which = select(stock_code_batch).where(columns.task_id == batch_task.id, columns.sku_id == target.id)

    def work(conn: Connection) -> TaskRow:
        if conn.execute(which).first() is None:
            raise ActionCode.NOT_FOUND.refusal(kind=_("batch of codes"), name=batch_task.public_id)
        title = _("Withdraw the unused codes of “%(title)s”", title=batch_task.title)
        task, published = begin_pool_task(conn, actor, target, title)
        moved = codes.withdraw(conn, target.id, batch_task.id, execute.sender_of(site, task), target.label)
        if moved.problem:
            raise Refusal(moved.problem)
        return finish_pool_task(conn, task, target, published, moved)

    return site.db.transact(work)


def begin_pool_task(
    conn: Connection, actor: Actor, sku: StockSku, title: str
) -> tuple[TaskRow, list[PublishedProduct]]:
    """Create a task that takes codes out of a pool, and lock the pool's product."""
    new = tasks.NewTask(TaskType.STOCK_COMMAND, sku.merchant_id, title, sku.category, options={"sku_id": sku.id})
    task = tasks.create(conn, actor, new)[0]
    return task, execute.lock_products(conn, task, [sku])


def finish_pool_task(
    conn: Connection, task: TaskRow, sku: StockSku, published: list[PublishedProduct], moved: MovementResult
) -> TaskRow:
    """Record the outcome and the events of a task that has taken codes out of a pool."""
    changed = published if moved.changed else []
    events = execute.finish_change(conn, task, changed, [sku.spu_id] if moved.availability_changed else [])
    task = single_command.add_only_item(conn, task, sku, CommandResult.of(moved))
    outbox.append(conn, events)
    return task


def reveal(site: Site, actor: Actor, target: StockSku, number: int) -> str:
    """Return a code's text. The entry in the audit log commits before the code is shown."""
    which = select(stock_code).where(stock_code.c.id == number, stock_code.c.sku_id == target.id)

    def work(conn: Connection) -> str:
        if (row := conn.execute(which).first()) is None:
            raise ActionCode.NOT_FOUND.refusal(kind=_("code"), name=f"#{number}")
        detail = {"sku": target.label, "number": number, "state": row.state}
        entry = audit.AuditEntry(actor.name, "code.revealed", detail, target.merchant_id, spu_id=target.spu_id)
        audit.record_all(conn, [entry])
        return codes.unseal(site.vault(), row.sealed)

    return site.db.transact(work)
