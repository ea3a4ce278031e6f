"""The job that carries out a file's commands. A later row may build on an earlier one, so they go in order."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from shelfgate.catalog import outbox
from shelfgate.errors import Problem, Refusal, StockCode
from shelfgate.infra.db import TaskRow, insert_many
from shelfgate.infra.db.tables import item, stock_command
from shelfgate.infra.jobs import Lease
from shelfgate.infra.site import Site
from shelfgate.model.document import StockKind
from shelfgate.pipeline import raw_rows, risk, tasks
from shelfgate.pipeline.stages import BATCH
from shelfgate.pipeline.statuses import ItemStatus
from shelfgate.pipeline.stock import commands, execute, held_commands
from shelfgate.pipeline.stock.commands import Command
from shelfgate.pipeline.stock.execute import CheckedCommand, CommandResult
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.stock import stores
from shelfgate.stock.movements import Operation

_SLOTS_PER_SLICE = 3000


def apply_slice(lease: Lease) -> None:
    site = lease.site
    with site.db.read() as conn:
        task = tasks.get(conn, lease.task_id)
        item_nos = _next_items(conn, task.id)
    sent = _fill_slice(raw_rows.load(site.blobs, task, item_nos).items())
    with lease.transaction() as conn:
        entries, results = check_commands(conn, site, task, sent)
        policy = risk.current_policy(conn)
        waiting = [entry for entry in entries if task.held_by_rule or held_commands.is_large(entry.command, policy)]
        results |= {entry.item_no: CommandResult(ItemStatus.REVIEWING) for entry in waiting}
        applied, events = execute.apply_all(conn, site, task, [e for e in entries if e.item_no not in results])
        results |= applied
        # A row that failed leaves its id free, so that it can be corrected and sent again.
        taken = [entry.row(task) for entry in entries if results[entry.item_no].status != ItemStatus.FAILED]
        insert_many(conn, stock_command, taken)
        held_commands.queue(conn, task, waiting)
        _save_results(conn, lease, results)
        outbox.append(conn, events)


def give_up_slice(lease: Lease, problem: Problem) -> None:
    failed = CommandResult(ItemStatus.FAILED, [problem])
    with lease.transaction() as conn:
        _save_results(conn, lease, dict.fromkeys(_next_items(conn, lease.task_id), failed))


def _next_items(conn: Connection, task_id: int, limit: int = BATCH) -> list[int]:
    query = select(item.c.item_no).where(item.c.task_id == task_id, item.c.status == ItemStatus.STAGING)
    return list(conn.scalars(query.order_by(item.c.item_no).limit(limit)))


def _fill_slice(stored: Iterable[tuple[int, Any]]) -> dict[int, Command]:
    """The first commands, up to a slice's size. A repeated id starts the next slice, which finds the first stored."""
    sent: dict[int, Command] = {}
    ids, slots = set(), 0
    for item_no, row in stored:
        command = commands.read(row)
        if slots >= _SLOTS_PER_SLICE or (command.operation_id and command.operation_id in ids):
            break
        sent[item_no] = command
        ids.add(command.operation_id)
        slots += len(command.days) or 1
    return sent


def check_commands(
    conn: Connection, site: Site, task: TaskRow, sent: Mapping[int, Command]
) -> tuple[list[CheckedCommand], dict[int, CommandResult]]:
    """Resolve commands' SKUs and slots. Return those that can apply, and the results of the others by item."""
    finder = commands.SkuFinder.load(conn, task.merchant_id, (command.sku for command in sent.values()))
    earlier = commands.find_earlier(conn, task.merchant_id, sent.values())
    known_stores, today = stores.of_merchant(conn, task.merchant_id), execute.today(site)
    entries, results = [], {}
    for item_no, command in sent.items():
        try:
            target = finder.named(command.sku)
            if first := earlier.get(command.operation_id or ""):
                commands.check_repeat(first, command, target)
                repeated = StockCode.OPERATION_REPEATED.warning(value=command.operation_id, task=first.public_id)
                results[item_no] = CommandResult(ItemStatus.SKIPPED, [repeated])
                continue
            if target.kind == StockKind.CODE_POOL and command.operation == Operation.CONSUME:
                raise StockCode.POOL_NOT_BY_FILE.refusal("operation")
            slots = commands.slots_for(command, target.kind, known_stores, today)
            entries.append(CheckedCommand(item_no, replace(command, sku=target.label), target, slots))
        except Refusal as refusal:
            results[item_no] = CommandResult(ItemStatus.FAILED, [refusal.problem])
    return entries, results


def _save_results(conn: Connection, lease: Lease, results: Mapping[int, CommandResult]) -> None:
    updates = TaskUpdates(conn)
    for item_no, result in results.items():
        updates.end(lease.task_id, [item_no], ItemStatus.STAGING, result.status, *result.problems)
    updates.close(working_on=lease.task_id)
    lease.end_slice(conn, has_more=bool(_next_items(conn, lease.task_id, 1)))
