"""Filling a pool of codes, withdrawing a batch, and revealing one code."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox.events import Event
from shelfgate.errors import ActionCode, Refusal, StockCode
from shelfgate.i18n import _
from shelfgate.infra.accounts import Actor, audit
from shelfgate.infra.db.rows import TaskRow
from shelfgate.infra.db.tables import stock_code, stock_code_batch
from shelfgate.infra.jobs import Lane, Lease, NewJob, enqueue, notify_workers
from shelfgate.infra.site import Site
from shelfgate.model.document import StockKind
from shelfgate.pipeline import intake, tasks
from shelfgate.pipeline.statuses import BUSY, ItemStatus, TaskType
from shelfgate.pipeline.stock import commands, execute
from shelfgate.pipeline.stock.commands import Target
from shelfgate.pipeline.stock.execute import Result
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.sources.stock import single_command
from shelfgate.stock import codes

MAX_GENERATED = 1_000_000
AT_A_TIME = 1000
_MAX_PREFIX = 12


def start_batch(
    site: Site,
    actor: Actor,
    target: Target,
    new: tasks.NewTask,
    operation_id: str,
    on_created: Callable[[Connection, TaskRow], None],
) -> TaskRow:
    """A task that adds codes. The same id again gives the same task, if `options["content"]` is the same too."""
    commands.check_operation_id(operation_id)
    if target.kind != StockKind.CODE_POOL:
        raise StockCode.POOL_NEEDED.refusal("sku")
    options = new.options | {"sku_id": target.id}

    def work(conn: Connection) -> TaskRow:
        site.sealing_vault(conn)
        task, is_new = tasks.create(conn, actor, replace(new, options=options, trigger_id=trigger(new, operation_id)))
        if is_new:
            conn.execute(stock_code_batch.insert().values(task_id=task.id, sku_id=target.id, added=0, withdrawn=0))
            on_created(conn, task)
        elif any(task.options[name] != options[name] for name in ("sku_id", "content")):
            raise StockCode.OPERATION_ID_REUSED.refusal("operation_id", value=operation_id, task=task.public_id)
        return tasks.get(conn, task.id)

    task = site.db.transact(work)
    notify_workers(site)
    return task


def trigger(new: tasks.NewTask, operation_id: str) -> str:
    return f"{new.merchant_id}:{hashlib.sha256(operation_id.encode()).hexdigest()}"


def generate(site: Site, actor: Actor, target: Target, count: int, operation_id: str, prefix: str = "") -> TaskRow:
    """Each item of the task stands for `AT_A_TIME` codes, which commit with it."""
    if not 1 <= count <= MAX_GENERATED:
        raise commands.bad_quantity(str(count), 1, MAX_GENERATED)
    if not re.fullmatch(f"[A-Za-z0-9]{{0,{_MAX_PREFIX}}}", prefix):
        raise StockCode.POOL_PREFIX_INVALID.refusal("prefix", limit=_MAX_PREFIX)

    def add_items(conn: Connection, task: TaskRow) -> None:
        spans = (f"{done + 1:,} – {min(done + AT_A_TIME, count):,}" for done in range(0, count, AT_A_TIME))
        updates = TaskUpdates(conn)
        arrivals = [intake.NewItem(n, f"{target.label}: {s}", "", ItemStatus.STAGING) for n, s in enumerate(spans, 1)]
        intake.add(updates, task.id, 0, arrivals)
        updates.on_locked(task.id, execute.all_added)
        updates.close()
        enqueue(conn, [NewJob("generate_codes", Lane.QUICK if count <= AT_A_TIME else Lane.BULK, task.id)])

    title = _("Generate %(count)s codes for %(sku)s", count=f"{count:,}", sku=target.label)
    options = {"content": [count, prefix.upper()]}
    new = tasks.NewTask(TaskType.CODE_GENERATE, target.merchant_id, title, target.category, options=options)
    return start_batch(site, actor, target, new, operation_id, add_items)


def generate_slice(lease: Lease) -> None:
    with lease.transaction() as conn:
        task = tasks.get(conn, lease.task_id)
        (count, prefix), item_no = task.options["content"], task.success_count
        missing = min(AT_A_TIME, count - item_no * AT_A_TIME)
        while missing:  # more than once only if a new code is, against all odds, taken
            holders, events = add(conn, lease.site, task, [codes.new_code(prefix) for _n in range(missing)], item_no)
            missing -= holders.count(None)
        updates = TaskUpdates(conn)
        updates.move(task.id, [item_no], ItemStatus.STAGING, ItemStatus.SUCCESS)
        updates.close(working_on=task.id)
        if item_no + 1 < task.total_count:
            lease.release(conn)
        else:
            lease.finish(conn)
        outbox.append(conn, events)


def add(
    conn: Connection, site: Site, task: TaskRow, found: Sequence[str], item_no: int
) -> tuple[list[int | None], list[Event]]:
    """For each code the SKU that had it already, if any; and the events to append."""
    (target,) = commands.targets_by_id(conn, [task.options["sku_id"]]).values()
    published = execute.lock_products(conn, task, [target])
    by, vault = execute.author(site, task), site.sealing_vault(conn)
    holders = codes.add(conn, vault, task.merchant_id, target.id, found, by, item_no)
    if not (added := holders.count(None)):
        return holders, []
    pool = stock.balances(conn, [target.id]).get(target.id)
    return holders, execute.announce(conn, task, published, [target.spu_id] if pool and pool.available <= added else [])


def withdraw(site: Site, actor: Actor, target: Target, batch_task: TaskRow) -> TaskRow:
    """The unused codes that a task added are never handed out. They stay known, so they cannot be imported again."""
    if batch_task.status in BUSY:
        raise StockCode.POOL_BATCH_BUSY.refusal()
    columns = stock_code_batch.c
    which = select(stock_code_batch).where(columns.task_id == batch_task.id, columns.sku_id == target.id)

    def work(conn: Connection) -> TaskRow:
        if (batch := conn.execute(which).first()) is None:
            raise ActionCode.NOT_FOUND.refusal(kind=_("batch of codes"), name=batch_task.public_id)
        title = _("Withdraw the unused codes of “%(title)s”", title=batch_task.title)
        new = tasks.NewTask(
            TaskType.STOCK_COMMAND, target.merchant_id, title, target.category, options={"sku_id": target.id}
        )
        task = tasks.create(conn, actor, new)[0]
        published = execute.lock_products(conn, task, [target])
        moved = codes.withdraw(conn, batch, execute.author(site, task), target.label)
        if moved.problem:
            raise Refusal(moved.problem)
        events = execute.announce(
            conn, task, published if moved.changed else [], [target.spu_id] if moved.turned else []
        )
        task = single_command.record_alone(conn, task, target, Result.of(moved))
        outbox.append(conn, events)
        return task

    return site.db.transact(work)


def reveal(site: Site, actor: Actor, target: Target, number: int) -> str:
    """The entry in the audit log commits before the code is shown."""
    which = select(stock_code).where(stock_code.c.id == number, stock_code.c.sku_id == target.id)

    def work(conn: Connection) -> str:
        if (row := conn.execute(which).first()) is None:
            raise ActionCode.NOT_FOUND.refusal(kind=_("code"), name=f"#{number}")
        detail = {"sku": target.label, "number": number, "state": row.state}
        audit.record_all(
            conn, [audit.AuditEntry(actor.name, "code.revealed", detail, target.merchant_id, spu_id=target.spu_id)]
        )
        return codes.plain(site.vault(), row)

    return site.db.transact(work)
