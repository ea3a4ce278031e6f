"""From a stock task to its command, its SKU and its ledger lines, and from a SKU to what waits for review."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from shelfgate import stock
from shelfgate.infra.db import Record, TaskRow
from shelfgate.infra.db.tables import change_request, stock_command, stock_ledger, task
from shelfgate.infra.site import Site
from shelfgate.pipeline import raw_rows
from shelfgate.pipeline.statuses import ChangeStatus, TaskType
from shelfgate.pipeline.stock import commands
from shelfgate.pipeline.stock.commands import Command, StockSku
from shelfgate.stock import Balance

MAX_LINES = 62


@dataclass
class StockTrace:
    target: StockSku | None = None
    command: Command | None = None
    balance: Balance | None = None  # of the whole SKU, now
    cells: Mapping[str, str] = field(default_factory=dict)  # of a file's row
    lines: Sequence[Record] = ()  # the first MAX_LINES


def trace(site: Site, conn: Connection, of_task: TaskRow, item_no: int | None) -> StockTrace:
    found = StockTrace()
    if item_no is None and of_task.task_type == TaskType.STOCK_COMMAND:
        item_no = 0
    which = (stock_command.c.task_id == of_task.id) & (stock_command.c.item_no == item_no)
    stored = None if item_no is None else conn.execute(select(stock_command).where(which)).first()
    if item_no is not None and of_task.task_type == TaskType.STOCK_IMPORT and not of_task.pruned_at:
        found.cells = raw_rows.load(site.blobs, of_task, [item_no])[item_no]
    if sku_id := stored.sku_id if stored else of_task.options.get("sku_id"):
        found.target = commands.targets_by_id(conn, [sku_id])[sku_id]
        found.balance = stock.balances(conn, [sku_id]).get(sku_id)
    if stored:
        found.command = Command.from_json(stored.command)
    if sku_id and item_no is not None and of_task.task_type != TaskType.CODE_IMPORT:
        line = stock_ledger.c
        query = select(stock_ledger).where(line.task_id == of_task.id, line.sku_id == sku_id, line.item_no == item_no)
        found.lines = conn.execute(query.order_by(line.id).limit(MAX_LINES)).all()
    return found


def waiting_adjustments(conn: Connection, target: StockSku) -> list[tuple[Record, Command]]:
    change, command = change_request.c, stock_command.c
    query = (
        select(change.item_no, change.queued_at, task.c.public_id, task.c.operator_id, command.command)
        .select_from(change_request)
        .join(stock_command, (command.task_id == change.task_id) & (command.item_no == change.item_no))
        .join(task, task.c.id == change.task_id)
        .where(change.merchant_id == target.merchant_id, change.status == ChangeStatus.PENDING)
        .where(change.product_key.between(review_key(target, ""), review_key(target, ":")))
    )
    return [(row, Command.from_json(row.command)) for row in conn.execute(query.limit(20))]


def review_key(target: StockSku, suffix: str) -> str:
    """The key that a waiting command has in place of a product's key, none of which begins with a space."""
    return f" stock {target.id}/{suffix}"
