"""Recognising a stock command that was sent before, by its operation id."""

from collections.abc import Iterable
from typing import Protocol

from sqlalchemy import Connection, select

from shelfgate.errors import StockCode
from shelfgate.infra.db import fetch_in, tables
from shelfgate.infra.db.rows import StockCommandRow
from shelfgate.infra.db.tables import stock_command
from shelfgate.pipeline.stock.commands import Command, StockSku


class EarlierCommand(StockCommandRow, Protocol):
    public_id: str  # of its task


def find_earlier(conn: Connection, merchant_id: int, sent: Iterable[Command]) -> dict[str, EarlierCommand]:
    """By operation id, the stored commands that have the same id as one in `sent`."""
    query = (
        select(stock_command, tables.task.c.public_id)
        .join(tables.task, tables.task.c.id == stock_command.c.task_id)
        .where(stock_command.c.merchant_id == merchant_id)
    )
    ids = (command.operation_id for command in sent if command.operation_id)
    return {row.operation_id: row for row in fetch_in(conn, query, stock_command.c.operation_id, ids)}


def check_repeat(first: EarlierCommand, command: Command, target: StockSku) -> None:
    if (first.sku_id, Command.from_json(first.command).content) != (target.id, command.content):
        raise StockCode.OPERATION_ID_REUSED.refusal("operation_id", value=command.operation_id, task=first.public_id)
