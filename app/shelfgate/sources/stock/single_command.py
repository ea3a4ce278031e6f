"""One command, from request to answer in one transaction. Its operation id is a unique key, which settles races."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from shelfgate import stock
from shelfgate.catalog import outbox
from shelfgate.catalog.outbox.events import Event
from shelfgate.errors import Problem
from shelfgate.infra.accounts import Actor
from shelfgate.infra.db import StockCommandRow, TaskRow, insert_many
from shelfgate.infra.db.tables import stock_command
from shelfgate.infra.site import Site
from shelfgate.model.document import StockKind
from shelfgate.pipeline import intake, items, risk, tasks
from shelfgate.pipeline.changes import change_requests
from shelfgate.pipeline.statuses import ItemStatus, TaskType
from shelfgate.pipeline.stock import commands, execute, held_commands
from shelfgate.pipeline.stock.commands import Command, StockSku
from shelfgate.pipeline.stock.execute import CheckedCommand, CommandResult
from shelfgate.pipeline.summary import summary
from shelfgate.pipeline.task_updates import TaskUpdates
from shelfgate.stock import Balance, codes, pool_holds, stores
from shelfgate.stock.movements import Operation

_OUTCOMES = {
    ItemStatus.SUCCESS: "applied",
    ItemStatus.SKIPPED: "unchanged",
    ItemStatus.REVIEWING: "in_review",
    ItemStatus.PUBLISHING: "in_review",
}


@dataclass(frozen=True)
class CommandAnswer:
    task: TaskRow
    command: Command
    target: StockSku
    result: CommandResult
    balance: Balance | None  # of the whole SKU, just after the command

    @property
    def outcome(self) -> str:
        return _OUTCOMES.get(self.result.status, "failed")

    @property
    def problem(self) -> Problem | None:
        return next(iter(self.result.problems), None)


def send(site: Site, actor: Actor, merchant_id: int, command: Command) -> CommandAnswer:
    return send_to(site, actor, site.db.fetch(commands.target_named, merchant_id, command.sku), command)


def send_to(site: Site, actor: Actor, target: StockSku, command: Command) -> CommandAnswer:
    """Run a command on a SKU. An invalid one is refused and leaves no task; one that lacks stock fails as a task."""
    commands.check_operation_id(command.operation_id or "")
    merchant_id = target.merchant_id

    def work(conn: Connection) -> CommandAnswer:
        for first in commands.find_earlier(conn, merchant_id, [command]).values():
            commands.check_repeat(first, command, target)
            return _answer_repeat(conn, first, target)
        known_stores = stores.of_merchant(conn, merchant_id) if command.store else ()
        slots = commands.slots_for(command, target.kind, known_stores, execute.today(site))
        return _execute(conn, site, actor, CheckedCommand(0, replace(command, sku=target.label), target, slots))

    return site.db.transact(work)


def answer_json(site: Site, actor: Actor, answer: CommandAnswer) -> dict[str, Any]:
    """The JSON answer to a command, with its task's summary. Codes go only to the user who consumed them."""
    command, balance, problem, handed = answer.command, answer.balance, answer.problem, None
    consumed = command.operation == Operation.CONSUME and answer.outcome == "applied"
    if consumed and answer.target.kind == StockKind.CODE_POOL and answer.task.operator_id == actor.name:
        handed = site.db.fetch(codes.handed_out_by, site.vault(), answer.task.id)
    return summary(answer.task) | {
        "operation_id": command.operation_id,
        "operation": command.operation.value,
        "outcome": answer.outcome,
        "sku": answer.target.code,
        "sku_id": answer.target.id,
        "stock": balance and balance.on_hand,
        "locked": balance and balance.locked,
        "available": balance and balance.available,
        "shortfall": balance and balance.shortfall,
        "problem": problem and {"code": problem.code.name, "message": problem.message, "remedy": problem.remedy},
        "codes": handed,
    }


def add_only_item(conn: Connection, task: TaskRow, target: StockSku, result: CommandResult) -> TaskRow:
    """Give a new task its only item. Returns the task as it then is."""
    updates = TaskUpdates(conn)
    intake.add(updates, task.id, 0, [intake.NewItem(1, target.label, "", *result)])
    updates.on_locked(task.id, execute.skip_planning)
    updates.close()
    return tasks.get(conn, task.id)


def _execute(conn: Connection, site: Site, actor: Actor, entry: CheckedCommand) -> CommandAnswer:
    _, command, target, _ = entry
    if target.kind == StockKind.CODE_POOL and command.operation != Operation.UNLOCK:
        pool_holds.refuse_if_held(conn, target.id, target.label)
    if target.kind == StockKind.CODE_POOL and command.operation == Operation.CONSUME:
        site.sealing_vault(conn)  # a host with the wrong key must not use up codes that it cannot read
    new = tasks.NewTask(
        TaskType.STOCK_COMMAND, target.merchant_id, command.title, target.category, routine=command.is_order
    )
    task = tasks.create(conn, actor, new)[0]
    events: list[Event] = []
    if command.is_order:
        result, events = execute.apply_order(conn, site, task, entry)
    elif held_commands.is_large(command, risk.current_policy(conn)):
        result = CommandResult(ItemStatus.REVIEWING)
        held_commands.queue(conn, task, [entry])
    else:
        results, events = execute.apply_all(conn, site, task, [entry])
        result = results[0]
    balance = stock.balances(conn, [target.id]).get(target.id)
    insert_many(conn, stock_command, [entry.row(task) | {"balance": balance and list(balance[:3])}])
    task = add_only_item(conn, task, target, result)
    outbox.append(conn, events)
    return CommandAnswer(task, command, target, result, balance)


def _answer_repeat(conn: Connection, first: StockCommandRow, target: StockSku) -> CommandAnswer:
    """Answer a repeat as before. A reviewed adjustment and a file's row get the present balance instead."""
    item = items.find(conn, first.task_id, first.item_no)
    assert item is not None
    result = CommandResult(ItemStatus(item.status), items.problems(conn, first.task_id, [first.item_no])[first.item_no])
    task, balance = tasks.get(conn, first.task_id), None
    if figures := first.balance:  # schema 0003 stored no available figure
        balance = Balance(*figures) if len(figures) == 3 else Balance.of_slot(*figures)
    if task.task_type != TaskType.STOCK_COMMAND or change_requests.find(conn, task.id, 0):
        balance = stock.balances(conn, [target.id]).get(target.id)
    return CommandAnswer(task, Command.from_json(first.command), target, result, balance)
